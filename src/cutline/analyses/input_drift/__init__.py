"""Which input moved since the baseline, and which moved the score."""
