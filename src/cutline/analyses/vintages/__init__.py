"""How events build up with age, and whether the cases that are too young to count run worse."""
