"""One small reader for each layout. Each gives a `Source`, which knows how to become `Draws`."""
