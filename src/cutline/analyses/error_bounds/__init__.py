"""How far an engine's buckets can have moved each figure."""
