"""The package's version, and that of the saved result's format."""

__version__ = "0.1.0"
FORMAT = 1
