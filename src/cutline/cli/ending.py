"""How the program ends: with nothing left behind, and with a status that a scheduler can trust."""

import errno
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from cutline.core.errors import InputError
from cutline.core.parsing import printable

_ALARM, _REFUSED, _FAULT, _SIGNALLED = 1, 2, 70, 128


class Alarm(Exception):
    """Nothing meets the limits, the holdout says no, or monitoring raised an alarm. Nothing else ends with status 1."""


class _Stopped(BaseException):
    """A signal asked the program to end."""


@contextmanager
def exit_status() -> Iterator[None]:
    """End with the status for whatever happened inside."""
    status, message = 0, ""
    try:
        yield
    except Alarm:
        status = _ALARM
    except InputError as error:
        status, message = _REFUSED, f"cutline: {printable(str(error))}\n"
    except SystemExit as ended:  # Typer and Rich give up with 1
        code = ended.code or 0
        status = code if isinstance(code, int) and code != _ALARM else _FAULT
    except KeyboardInterrupt:
        status = _SIGNALLED + signal.SIGINT
    except _Stopped:
        raise
    except BaseException as error:  # a panic in Polars is no Exception
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            status, message = _REFUSED, f"cutline: Cannot write: {error.strerror}.\n"
        else:
            status, message = _FAULT, traceback.format_exc()
    for stream, text in ((sys.stdout, ""), (sys.stderr, message)):
        try:
            if stream:
                stream.write(text)
                stream.flush()
        except OSError:
            with suppress(OSError):
                stream.close()  # or Python would try again as it exits, and change the status
    sys.exit(status)


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """On a kill, a hang-up or a closed pipe, remove temporary files and drafts, and then die of that signal."""
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        if not received:  # a second signal must not cut the tidying short
            received.append(number)
            raise _Stopped

    for name in ("SIGTERM", "SIGHUP", "SIGPIPE"):
        # One that is ignored, as under nohup, stays so. Python itself starts by ignoring SIGPIPE.
        if (number := getattr(signal, name, None)) and (
            name == "SIGPIPE" or signal.getsignal(number) != signal.SIG_IGN
        ):
            signal.signal(number, stop)
    try:
        yield
    finally:
        if received:
            signal.signal(received[0], signal.SIG_DFL)
            signal.raise_signal(received[0])
            sys.exit(_SIGNALLED + received[0])  # a container's first process outlives its own signal
