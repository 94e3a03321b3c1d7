"""The command line."""

import signal
import sys

from cutline.core.errors import InputError
from cutline.core.spelling import printable


def main() -> None:
    from cutline.cli.commands import app

    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # a closed pipe ends the program quietly
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="cutline")
    except InputError as error:
        print(f"cutline: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(70)  # a fault of our own must not look like an alarm
