"""Acting on the probabilities themselves, case by case."""
