"""Draws that were stored with few digits, put back where they might have been.

A stored draw stands for its cell: the box of points that round to it. Drawing a point of that box
from the exact posterior turns rounded exact draws into exact draws again, and leaves every error
that the digits show. It is the randomised CDF of a discrete variable, applied to rounding.
"""
