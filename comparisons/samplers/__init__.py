"""Samplers by name: adapters for real libraries, and a gallery of faults."""
