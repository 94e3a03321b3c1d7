"""A few round cutoffs side by side, for a reader who has no payoff yet."""
