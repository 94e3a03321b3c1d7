"""Keeping Python's search for unreachable cycles out of work that makes many records and next to no cycles."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collection_put_off() -> Iterator[None]:
    """Each search goes through all the records so far, which takes a third of the time for hundreds of groups."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
