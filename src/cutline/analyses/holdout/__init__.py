"""Whether the decision held on rows that it was not chosen on."""
