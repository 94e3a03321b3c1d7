"""Decision curve analysis: net benefit at each threshold probability."""
