"""Limits that the checks and the workers must agree on."""

MAX_SECONDS = 300  # the default budget of a check
COMPILE_SECONDS = 600  # compiling is outside that budget, but it too must end
