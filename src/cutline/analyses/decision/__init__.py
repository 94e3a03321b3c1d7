"""Where to cut each model, and what that earns."""
