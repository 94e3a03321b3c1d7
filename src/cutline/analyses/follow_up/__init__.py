"""Pass, review or flag, given a second test for the cases between two cutoffs."""
