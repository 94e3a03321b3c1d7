"""Every complete rule that could be used, and the least change among them that no other surely beats."""
