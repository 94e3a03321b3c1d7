"""Loads Matplotlib, which refuses to load if `MPLBACKEND` names a backend that is not installed.

A notebook hands that variable to every program that it starts, and the page needs no backend. A sound one still holds.
"""

import os
import sys
from contextlib import suppress

if "matplotlib" not in sys.modules and (_backend := os.environ.pop("MPLBACKEND", None)):
    try:
        import matplotlib
    finally:
        os.environ["MPLBACKEND"] = _backend
    with suppress(ValueError):
        matplotlib.rcParams["backend"] = _backend
