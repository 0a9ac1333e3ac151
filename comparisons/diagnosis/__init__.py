"""From draws to evidence, and from evidence to findings in words."""
