"""One folder a lesson, with its text and the marking of its exercise."""
