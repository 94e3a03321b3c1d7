"""Yes-or-no predictions, and scores that only stand in for them."""
