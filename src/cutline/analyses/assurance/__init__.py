"""What it costs to keep the limits on the population with a stated chance, or how many rows it would take."""
