"""The command line."""

import atexit
import gc
import sys

from cutline.cli.ending import exit_status, unwinding_on_signals
from cutline.core.errors import InputError


def main() -> None:
    # Modules live as long as the process, and searching them for garbage again and again takes a fifth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    with unwinding_on_signals(), exit_status():
        from cutline.cli.commands import app

        if sys.stdout is None:
            raise InputError("Standard output is closed. To discard it, send it to the null device.")
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        app(prog_name="cutline", windows_expand_args=False)  # the * in a payoff is no wildcard
