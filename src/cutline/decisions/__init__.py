"""What to do: the cutoff, what it should earn, and which model to use."""
