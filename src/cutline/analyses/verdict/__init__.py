"""The conclusion: which model, where to cut, and what that should earn."""
