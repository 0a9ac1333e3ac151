"""Many results: HTML, Markdown and JUnit XML."""
