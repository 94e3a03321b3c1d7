"""Every flag, once. A flag, a TOML key and a keyword of the library share one name."""

import inspect
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from cutline.core.errors import InputError
from cutline.core.parsing import choice, keyword, quoted


class Option(NamedTuple):
    panel: str
    value: str
    """What the flag takes: nothing if it is a switch, and `...` at the end if it may be repeated."""
    help: str


# fmt: off
OPTIONS = {
    "outcome": Option("Columns", "COLUMN", "What happened."),
    "score": Option("Columns", "COLUMN...", "A model's output. The first is the champion; others challenge it."),
    "event": Option("Columns", "LABEL", "The outcome that the score warns of. Needed unless it is 1 or true."),
    "higher_is_safer": Option("Columns", "SCORE...", "A score, such as scorecard points, that falls with risk."),
    "count": Option("Columns", "COLUMN", "How many identical rows each row stands for."),
    "weight": Option("Columns", "COLUMN", "Sampling weights."),
    "prevalence": Option("Columns", "RATE", "The true event rate, if the table was sampled by outcome."),
    "payoff": Option("Decision", "TEXT", "What each cell is worth, as in fn=-0.5*balance,tn=0.15*balance; or "
                     "lending(exposure,margin,lgd), fraud(amount,review_cost,recovery) or "
                     "screening(benefit,harm,test_cost), with a number or a column for each."),
    "cutoff": Option("Decision", "NUMBER...", "A cutoff to judge; SCORE=NUMBER for one model's. Given one, a model "
                     "is compared at it and not at its best."),
    "limits": Option("Decision", "LIMIT...", "A bound on a cutoff metric, as in approval_rate>=70% (in quotes)."),
    "maximize": Option("Decision", "METRIC", "Choose the cutoff that is best by this metric, and not by profit."),
    "follow_up": Option("Decision", "TEXT", "A second test between two cutoffs: "
                        "cost=1,sensitivity=0.8,specificity=0.9 and, if limited, capacity=500."),
    "test_harm": Option("Decision", "NUMBER", "For decision curves, the harm of scoring one person, in events found."),
    "grade": Option("Grades", "COLUMN", "Rating grades to back-test."),
    "grade_edges": Option("Grades", "LIST", "Or the scores at which grades start, as in 2%,5%,10%."),
    "correlation": Option("Grades", "RATE", "The asset correlation to allow for in the grade tests."),
    "lgd": Option("Grades", "RATE", "Loss given default, for break-even margins. Default: the payoff's."),
    "by": Option("Groups", "COLUMN...", "Judge each group of this column."),
    "date": Option("Groups", "COLUMN", "Judge each period."),
    "period": Option("Groups", "UNIT", "month, quarter or year. Default: the finest that gives at most 36."),
    "reference": Option("Groups", "GROUP...", "The group or period to compare with, as GROUP or COLUMN=GROUP. "
                        "Default: the largest group, and the first period that is not small."),
    "method": Option("Map", "NAME", "logistic (the default), isotonic or prior_shift."),
    "trained_rate": Option("Map", "RATE", "For a prior shift, the event rate that the model was trained on."),
    "baseline": Option("Baseline", "FILE", "A result saved by cutline evaluate --json."),
    "missing": Option("Reading", "RULE", "refuse (the default) or drop rows with a missing value."),
    "no_score": Option("Reading", "NUMBER...", "A value that stands for a missing score, such as 9999; SCORE=NUMBER "
                       "for one model's; none if every value is a score."),
    "encoding": Option("Reading", "NAME", "The code page of a text file, such as windows-1250."),
    "sheet": Option("Reading", "NAME", "The sheet of a workbook, by name or number."),
    "decimal": Option("Reading", "MARK", "point or comma, where the file does not settle it."),
    "date_order": Option("Reading", "ORDER", "dmy, mdy or ymd, where the dates do not settle it."),
    "job": Option("Figures", "NAME", "Use the words of lending, fraud or screening. Default: as the payoff or the "
                  "outcome's name suggests."),
    "beta": Option("Figures", "NUMBER", "The beta of f_beta. Default: 2."),
    "max_fpr": Option("Figures", "RATE", "Where the partial AUC ends. Default: 10%."),
    "confidence": Option("Figures", "RATE", "The level of intervals and tests. Default: 95%."),
    "seed": Option("Figures", "NUMBER", "Seeds the resamples. Default: 0."),
    "config": Option("Output", "FILE", "A TOML file of these options, and of data. Flags override it."),
    "detail": Option("Output", "", "Show every figure and finding."),
    "flip": Option("Output", "", "Also show each confusion matrix from the other class's side."),
    "json": Option("Output", "FILE", "Save the result as JSON; - prints it alone."),
    "html": Option("Output", "FILE", "Write the report as one offline page."),
    "title": Option("Output", "TEXT", "What the report's header says it is about. Default: the file's name."),
    "csv": Option("Output", "TABLE=FILE...", "Save a table, as in strategy=strategy.csv; TABLE alone prints it."),
}
# fmt: on
_PATHS = ("data", "baseline", "map", "json", "html", "output")


def flag(name: str) -> str:
    return "--limit" if name == "limits" else "--" + name.replace("_", "-")


def keywords_of(function: Callable[..., Any]) -> list[str]:
    return [name for name, p in inspect.signature(function).parameters.items() if p.kind is p.KEYWORD_ONLY]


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
    panel, value, text = OPTIONS[name]
    repeated = value.endswith("...")
    flags = dict.fromkeys([flag(name), "--" + name.replace("_", "-")])
    option = typer.Option(
        *flags,
        help=text + " Repeatable." * repeated,
        metavar=value.rstrip(".") or None,
        rich_help_panel=panel,
        show_default=False,
    )
    kind: Any = list[str] | None if repeated else str | None if value else bool
    default = None if value else False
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
            if name != "data" and len(paths) != 1:
                raise InputError(f"{quoted(path, 200)} must give one path for {name}.")
            value = paths if name == "data" else paths[0]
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
