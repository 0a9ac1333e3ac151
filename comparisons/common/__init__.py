"""Plumbing that knows nothing of posteriors."""
