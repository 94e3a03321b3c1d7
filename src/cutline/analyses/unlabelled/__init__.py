"""Rows with a score and no outcome: where they lie, and what hangs on those that a policy passes."""
