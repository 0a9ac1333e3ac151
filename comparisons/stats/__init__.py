"""The statistics of a check. They work on arrays, and know nothing of PyMC, files or HTML."""
