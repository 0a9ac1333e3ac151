"""One file a family: its formula."""
