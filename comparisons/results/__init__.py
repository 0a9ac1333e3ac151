"""One result: its fields, its text, its figure and its file."""
