"""Where a command's result goes: checked before the work, delivered after it."""

import logging
import os
import shutil
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from cutline.api.shown import saved
from cutline.core.errors import InputError
from cutline.core.output import check_targets
from cutline.core.spelling import choice

_PATIENCE = 2.0  # seconds before progress shows


class Output:
    """Takes the output options out of a command's options."""

    def __init__(
        self, options: dict[str, Any], inputs: Iterable[str | None] = (), also: Iterable[str | None] = ()
    ) -> None:
        self.json, self.html = options.pop("json", None), options.pop("html", None)
        inputs = list(inputs)
        read = os.path.basename(inputs[0]) if inputs and inputs[0] and inputs[0] != "-" else None
        self.title = str(options.pop("title")) if "title" in options else read
        self.view = {key: True for key in ("detail", "flip") if options.pop(key, False)}
        self.tables = [_table(text) for text in _listed(options.pop("csv", []))]
        targets = [self.json, self.html, *(path for _, path in self.tables)]
        if targets.count("-") > 1:
            raise InputError("Only one output can go to standard output. Give the others a file name.")
        self.quiet = "-" in targets
        check_targets([*targets, *also], [*inputs, options.pop("config", None)])

    def deliver(self, result: Any, before: str = "", after: str = "") -> None:
        """Write the files, and then print the summary unless something else was asked for in its place."""
        contents = [(self.json, result.to_json())] if self.json else []
        if self.html:
            with progress("Drawing the report"):
                contents.append((self.html, result.to_html(title=self.title)))
        contents += [(path, result.to_csv(name)) for name, path in self.tables]
        for path, text in sorted(contents, key=lambda content: content[0] == "-"):
            sys.stdout.write(text) if path == "-" else saved(text, path)
        if not self.quiet:
            terminal = sys.stdout.isatty()
            width = min(120, shutil.get_terminal_size().columns) if terminal else 80
            written = "".join(f"\nWrote {path}" for path, _ in contents)
            parts = before, result.summary(width=width, colour=terminal, **self.view), after, written.strip()
            print("\n\n".join(filter(None, parts)))


def _listed(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [f"{name}={path}" for name, path in value.items()]
    return [str(each) for each in value] if isinstance(value, list | tuple) else [str(value)]


def _table(text: str) -> tuple[str, str]:
    from cutline.views.frames import NAMES
    from cutline.views.tables import MONITORING_TABLES

    name, _, path = text.partition("=")
    return choice("table", name, (*NAMES, *MONITORING_TABLES)), path or "-"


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
            if terminal or self.task != said:
                print(
                    f"\r\x1b[K{line[:78]}" if terminal else line,
                    end="" if terminal else "\n",
                    file=sys.stderr,
                    flush=True,
                )
            said = self.task
        if said and terminal:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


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
