"""The back-test of rating grades."""
