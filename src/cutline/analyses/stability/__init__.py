"""The distribution of the scores, and its population stability index."""
