"""The champion against each challenger."""
