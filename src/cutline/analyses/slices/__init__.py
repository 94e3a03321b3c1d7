"""Weak slices: the rows whose risk a score gets wrong, beyond its overall error."""
