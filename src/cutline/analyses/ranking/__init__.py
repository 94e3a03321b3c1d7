"""How well a score orders events above the other rows, whatever the cutoff."""
