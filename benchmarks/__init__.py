"""cutline timed beside the fastest public tools, and against its own budgets."""
