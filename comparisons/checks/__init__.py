"""The four checks, and what they share."""
