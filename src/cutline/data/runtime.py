"""What Polars needs of the process that it runs in. Nothing here imports it."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from cutline.core.errors import InputError

_ANY_ZONE = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"
_lock = threading.Lock()
_readers = 0
_threads_owner: int | None = None
"""The process in which Polars' threads were started."""


def need_threads() -> None:
    """Call this before work that runs on Polars' threads. A fork copies none, so that work would wait for ever."""
    global _threads_owner
    _threads_owner = _threads_owner or os.getpid()
    if _threads_owner != os.getpid():
        raise InputError(
            "This process was forked from one that had used Polars, whose threads do not survive a fork, so it cannot "
            "read files, text or lazy tables, or make a data frame. Start the workers with multiprocessing.get_context("
            '"spawn") or "forkserver".'
        )


@contextmanager
def any_time_zone() -> Iterator[None]:
    """Polars panics at a file in which any column has a zone such as +05:30. Its only switch is in the environment."""
    global _readers
    with _lock:
        if ours := bool(_readers) or _ANY_ZONE not in os.environ:
            _readers += 1
            os.environ.setdefault(_ANY_ZONE, "1")
    try:
        yield
    finally:
        with _lock:
            _readers -= ours
            if ours and not _readers:
                os.environ.pop(_ANY_ZONE, None)
