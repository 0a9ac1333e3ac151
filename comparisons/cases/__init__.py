"""Families, cases and the catalogue, and the ways in and out of a case."""
