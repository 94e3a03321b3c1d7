"""How borrowers move between grades from one period to the next."""
