"""The lectures' densities and estimators."""
