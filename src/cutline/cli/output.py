"""Where a command's result goes: checked before the work, delivered after it."""

import logging
import re
import shutil
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from cutline.cli.options import listed
from cutline.core.errors import InputError
from cutline.core.output import check_ending, write_whole
from cutline.core.parsing import choice, printable
from cutline.data.targets import check_outputs

_PATIENCE = 2.0  # seconds before progress shows
_CLEAR_LINE = "\r\x1b[K"
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Output:
    """Takes the output options out of a command's options."""

    def __init__(
        self, options: dict[str, Any], inputs: Iterable[str | None] = (), also: Iterable[str | None] = ()
    ) -> None:
        self.json, self.html = options.pop("json", None), options.pop("html", None)
        self.xlsx = options.pop("xlsx", None)
        if self.xlsx == "-":
            raise InputError("A workbook cannot go to standard output. Give --xlsx a file name.")
        self.title = str(options.pop("title")) if "title" in options else None
        self.view: dict[str, Any] = {key: True for key in ("detail", "flip") if options.pop(key, False)}
        if "section" in options:
            self.view["section"] = listed(options.pop("section"))
        if self.view.keys() >= {"detail", "section"}:
            raise InputError("--detail shows every section, so --section has no effect. Leave one out.")
        self.tables = [_table(text) for text in listed(options.pop("csv", []))]
        named = [(self.json, "JSON"), (self.html, "HTML"), (self.xlsx, "a workbook")]
        named += [(path, "CSV") for _, path in self.tables]
        targets = [path for path, _ in named if path is not None]
        if targets.count("-") > 1:
            raise InputError("Only one output can go to standard output. Give the others a file name.")
        self.quiet = "-" in targets
        check_outputs([*targets, *filter(None, also)], filter(None, [*inputs, options.pop("config", None)]))
        for path, kind in named:
            check_ending(path or "-", kind)

    def deliver(self, result: Any, before: str = "", after: str = "") -> None:
        """Write the files, and then print the summary unless something else was asked for in its place."""
        contents = [(self.json, result.to_json())] if self.json else []
        if self.html:
            with progress("Drawing the report"):
                contents.append((self.html, result.to_html(title=self.title)))
        if self.xlsx:
            from cutline.report import workbook

            with progress("Filling the workbook"):
                contents.append((self.xlsx, workbook(result, self.title)))
        contents += [(path, result.to_csv(name)) for name, path in self.tables]
        for path, text in sorted(contents, key=lambda content: content[0] == "-"):
            if path == "-":
                say(text, content=True)
            else:
                write_whole(path, text)
        if not self.quiet:
            terminal = sys.stdout.isatty()
            width = min(120, shutil.get_terminal_size().columns) if terminal else 80
            written = "".join(f"\nWrote {printable(path)}" for path, _ in contents)
            parts = before, result.summary(width=width, colour=terminal, **self.view), after, written.strip()
            say("\n\n".join(filter(None, parts)) + "\n")


def say(text: str, *, content: bool = False) -> None:
    """Write to standard output.

    A file's `content` goes as UTF-8 whatever the encoding of the pipe, and with what a terminal would obey spelt out.
    """
    try:
        if content:
            sys.stdout.buffer.write(_CONTROLS.sub(lambda found: printable(found[0]), text).encode())
        else:
            sys.stdout.write(text)
        sys.stdout.flush()
    except OSError as error:
        raise InputError(f"Cannot write standard output: {error.strerror}.") from None


def _table(text: str) -> tuple[str, str]:
    from cutline.report import tables_of

    name, _, path = text.partition("=")
    return choice("table", name, tables_of()), path or "-"


class _Progress(logging.Handler):
    def __init__(self, task: str) -> None:
        super().__init__()
        self.task, self.done = task, threading.Event()

    def emit(self, record: logging.LogRecord) -> None:
        self.task = record.getMessage()

    def show(self) -> None:
        """On a terminal, one line that keeps count of the seconds; in a log, one line for each task."""
        start, said, terminal = time.monotonic(), "", sys.stderr.isatty()
        while not self.done.wait(0.25 if said else _PATIENCE):
            line = f"{self.task} ({time.monotonic() - start:.0f} s)"
            if terminal:
                print(_CLEAR_LINE + line[:78], end="", file=sys.stderr, flush=True)
            elif self.task != said:
                print(line, file=sys.stderr, flush=True)
            said = self.task
        if said and terminal:
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)


@contextmanager
def progress(task: str = "Working") -> Iterator[None]:
    """Show on standard error what long work is doing."""
    handler, logger = _Progress(task), logging.getLogger("cutline")
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    thread = threading.Thread(target=handler.show, daemon=True)
    thread.start()
    try:
        yield
    finally:
        handler.done.set()
        thread.join()
        logger.removeHandler(handler)
        logger.setLevel(level)
