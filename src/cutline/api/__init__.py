"""The library's front: thin functions, and the result objects that users hold."""
