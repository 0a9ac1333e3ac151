"""Results for people: text, plots, pages, Markdown and JUnit XML."""
