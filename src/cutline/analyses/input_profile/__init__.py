"""What a baseline keeps of the model's inputs, for monitoring."""
