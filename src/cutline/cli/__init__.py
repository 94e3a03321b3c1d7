"""The command line."""

import atexit
import gc
import sys

from cutline.cli.ending import exit_status, unwinding_on_signals
from cutline.core.errors import InputError


def main() -> None:
    # Modules live as long as the process, so a short run is over before the first search for garbage, even at exit.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    with unwinding_on_signals(), exit_status():
        from cutline.cli.commands import app

        if sys.stdout is None:
            raise InputError("Standard output is closed. To discard it, send it to the null device.")
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        app(prog_name="cutline", windows_expand_args=False)  # the * in a payoff is no wildcard
