"""Whether a fault in the probabilities is more than good and bad years could explain."""
