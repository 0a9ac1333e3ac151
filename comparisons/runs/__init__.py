"""Many checks at once: cells, the workers that run them, and resuming."""
