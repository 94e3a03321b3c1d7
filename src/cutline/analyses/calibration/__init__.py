"""Whether a model's probabilities can be taken at their word."""
