"""How the cutoffs and the winner move with the payoff."""
