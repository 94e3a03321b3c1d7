"""How evenly the cases are spread over the grades."""
