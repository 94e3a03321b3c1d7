"""New rows against a saved baseline."""
