"""What each level of risk must be charged to pay for itself."""
