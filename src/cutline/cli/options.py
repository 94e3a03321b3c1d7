"""The flags. A flag, a TOML key and a keyword of the library share one name."""

import inspect
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from cutline.core.declaration import Option, Question
from cutline.core.errors import InputError
from cutline.core.parsing import choice, keyword, quoted
from cutline.core.settings import DECLARATIONS

_NOT_SETTINGS = {
    "method": Option(Question.MAP, "NAME", "logistic (the default), isotonic or prior_shift."),
    "trained_rate": Option(Question.MAP, "RATE", "For a prior shift, the event rate that the model was trained on."),
    "holdout": Option(Question.HOLDOUT, "FILE...", "Other rows to confirm the decision on. Nothing is tuned on them."),
    "baseline": Option(Question.BASELINE, "FILE", "A result saved by cutline evaluate --json."),
    "option": Option(
        Question.BASELINE,
        "NAME",
        "Which of the saved result's options is the rule in use. Default: the recommended one.",
    ),
    "config": Option(Question.OUTPUT, "FILE", "A TOML file of these options, and of data. Flags override it."),
    "detail": Option(Question.OUTPUT, "", "Show every figure and finding."),
    "section": Option(Question.OUTPUT, "NAME...", "Show only this part of --detail, such as ranking or findings."),
    "flip": Option(Question.OUTPUT, "", "Also show each confusion matrix from the other class's side."),
    "json": Option(Question.OUTPUT, "FILE", "Save the result as JSON; - prints it alone."),
    "html": Option(Question.OUTPUT, "FILE", "Write the report as one offline page."),
    "xlsx": Option(Question.OUTPUT, "FILE", "Write the result as an Excel workbook."),
    "title": Option(Question.OUTPUT, "TEXT", "What the report's header says it is about. Default: the file's name."),
    "csv": Option(
        Question.OUTPUT, "TABLE=FILE...", "Save a table, as in strategy=strategy.csv; TABLE alone prints it."
    ),
}
_ALL = {name: declared.option for name, declared in DECLARATIONS.items()} | _NOT_SETTINGS
OPTIONS = dict(sorted(_ALL.items(), key=lambda item: list(Question).index(item[1].question)))
_PATHS = ("data", "holdout", "baseline", "map", "rule", "json", "html", "xlsx", "output")


def flag(name: str) -> str:
    return "--limit" if name == "limits" else "--" + name.replace("_", "-")


def keywords_of(function: Callable[..., Any]) -> list[str]:
    """Those of its parameters that can only be keywords, or are settings."""
    parameters = inspect.signature(function).parameters
    return [name for name, p in parameters.items() if p.kind is p.KEYWORD_ONLY or name in DECLARATIONS]


def with_options(*names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command these flags. It gets, in `**options`, those that were typed or stand in the TOML file."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        *own, _ = inspect.signature(command).parameters.values()

        def run(**given: Any) -> None:
            typed = {name: value for name, value in given.items() if value not in (None, False, [], ())}
            allowed = [name for name in given if name != "config"]
            command(**(_config(typed.pop("config"), allowed) if "config" in typed else {}) | typed)

        parameters = [*own, *(_parameter(name) for name in OPTIONS if name in names)]
        run.__name__, run.__doc__ = command.__name__, command.__doc__
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        vars(run)["__signature__"] = inspect.Signature(parameters)
        return run

    return decorate


def _parameter(name: str) -> inspect.Parameter:
    declared = OPTIONS[name]
    flags = dict.fromkeys([flag(name), "--" + name.replace("_", "-")])
    option = typer.Option(
        *flags,
        help=declared.full_help,
        metavar=declared.value.rstrip(".") or None,
        rich_help_panel=declared.question.value,
        show_default=False,
    )
    kind: Any = bool
    default: bool | None = False
    if declared.value:
        kind, default = (list[str] if declared.repeatable else str) | None, None
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option])


def _config(path: str, allowed: list[str]) -> dict[str, Any]:
    """The options in a TOML file. Its paths start from its own folder."""
    import tomllib

    file = Path(os.path.expanduser(path))
    try:
        found: Mapping[str, Any] = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot open {quoted(path, 200)}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{quoted(path, 200)} is not TOML in UTF-8: {error}.") from None
    options: dict[str, Any] = {"config": path}
    for key, value in found.items():
        name = choice(f"key in {quoted(path, 200)} called", "limits" if keyword(key) == "limit" else key, allowed)
        if name in options:
            raise InputError(f"{quoted(path, 200)} gives {name} twice. Keep one.")
        if name in _PATHS:
            paths = [_beside(file, each) for each in listed(value)]
            if not (several := name in ("data", "holdout")) and len(paths) != 1:
                raise InputError(f"{quoted(path, 200)} must give one path for {name}.")
            value = paths if several else paths[0]
        elif name == "csv":
            tables = (each.partition("=") for each in listed(value))
            value = [f"{table}={_beside(file, target or '-')}" for table, _, target in tables]
        options[name] = value
    return options


def _beside(file: Path, path: str) -> str:
    return path if path == "-" else str(file.parent / os.path.expanduser(path))


def listed(value: Any) -> list[str]:
    """An option's values as they would be typed, however the TOML file gave them."""
    if isinstance(value, dict):
        return [f"{name}={each}" for name, each in value.items()]
    return [str(each) for each in value] if isinstance(value, list | tuple) else [str(value)]
