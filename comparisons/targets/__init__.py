"""A sampler's view of a case, and its implementation for PyMC models."""
