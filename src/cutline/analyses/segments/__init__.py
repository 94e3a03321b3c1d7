"""Each model within each group and period."""
