"""Read, run, render and mark a lesson."""
