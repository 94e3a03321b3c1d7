"""The rows and the payoff that a result rests on."""
