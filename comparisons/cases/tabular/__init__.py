"""From the user's table to a family's arguments."""
