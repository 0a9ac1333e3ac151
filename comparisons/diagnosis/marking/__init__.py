"""A user's model against a case: `comparison` finds what differs, and `slips` why."""
