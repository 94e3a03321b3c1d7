"""Confusion matrices that were counted elsewhere, in place of scores."""
