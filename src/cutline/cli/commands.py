"""The commands. Each reads its options, calls the library and delivers the result."""

import glob
import os
import re
import shlex
import textwrap
from pathlib import Path
from typing import Annotated, Any

import typer

import cutline as cl
from cutline import demo as example
from cutline.analyses.options.records import Option
from cutline.cli.ending import Alarm
from cutline.cli.options import flag, keywords_of, listed, with_options
from cutline.cli.output import Output, progress, say
from cutline.core.errors import InputError
from cutline.core.formatting import plural, series
from cutline.core.output import check_ending, write_whole
from cutline.core.parsing import printable, quoted
from cutline.saved import read

app = typer.Typer(
    help="Judge binary classifiers by money and risk: which model, where to cut, what it earns, how sure that is."
    "\n\nExit status: 0 done; 1 nothing meets the limits, the holdout says no, or an alarm; 2 unusable input.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
REPORTED = ("detail", "section", "json", "html", "xlsx", "title", "csv")
_READING = ("sheet", "decimal", "encoding")
Files = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="FILE...",
        help="CSV, Excel, Parquet, Arrow, JSON Lines, SAS, Stata or SPSS, or a folder of them; - is standard input.",
        show_default=False,
    ),
]
OptionName = Annotated[
    str | None, typer.Option(metavar="NAME", help="One of the result's options. Default: the recommended one.")
]


def _version(asked: bool) -> None:
    if asked:
        say(f"cutline {cl.__version__}\n")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version.")] = False,
) -> None:
    pass


def _needs(data: list[str] | None, options: dict[str, Any], *names: str) -> list[str]:
    """The input, once it and the options without which nothing can be done are known to be there."""
    if not data:
        raise InputError("Name the file to read, or - for standard input. For an example, run: cutline demo")
    if absent := [flag(name) for name in names if name not in options]:
        raise InputError(f"This also needs {' and '.join(absent)}. See --help.")
    data = [path for word in data for path in _matches(word)]
    unseen = (word for word in data[1:] if not os.path.exists(os.path.expanduser(word)))
    if stray := [word for word in unseen if not (Path(word).suffix or word == "-")]:
        raise InputError(
            f"There is no file {quoted(stray[0])}. To give an option several values, repeat it: --score a --score b."
        )
    return data


def _matches(word: str) -> list[str]:
    """The files that a name with * or ? stands for, since neither a Windows shell nor a TOML file expands it."""
    path = os.path.expanduser(word)
    return [word] if os.path.exists(path) else sorted(glob.glob(path.replace("[", "[[]"))) or [word]


def _typed(word: str) -> str:
    """The word as an argument, in the double quotes that POSIX shells, PowerShell and cmd all know."""
    if re.fullmatch(r"[\w./-]+", word):
        return word
    return shlex.quote(word) if os.name != "nt" and re.search(r'["$`!\\]', word) else f'"{word}"'


@app.command()
@with_options(*REPORTED)
def demo(
    write_data: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also save the data as CSV, to play with.")
    ] = None,
    **options: Any,
) -> None:
    """Run the main job on 30,000 real card holders."""
    output = Output(options, also=[write_data])
    check_ending(write_data or "-", "CSV")
    with progress():
        result = cl.evaluate(example.DATA, **example.SETTINGS)
    if write_data:
        write_whole(write_data, example.as_csv())
    words = ["cutline", "evaluate", write_data or str(example.DATA)]
    for name, values in example.SETTINGS.items():
        words += (word for value in listed(values) for word in (flag(name), value))
    command = printable(" ".join(map(_typed, words)))
    hint = "" if write_data else " (--write-data cards.csv gives you the table)"
    if "section" in output.view:
        return output.deliver(result)
    output.deliver(result, textwrap.fill(example.ABOUT, 80), f"To reproduce this{hint}:\n  " + command)


@app.command()
@with_options(*keywords_of(cl.matrix), *REPORTED, "flip", "config")
def matrix(
    tables: Annotated[
        list[str] | None, typer.Argument(metavar="TABLE...", help="Counts, as in tp=5,fn=5,fp=10,tn=80.")
    ] = None,
    **options: Any,
) -> None:
    """Judge and compare confusion matrices."""
    output = Output(options)
    result = cl.matrix(*map(str, [tables] if isinstance(tables, str) else tables or []), **options)
    output.deliver(result)
    if not result.feasible:
        raise Alarm


@app.command()
@with_options(*keywords_of(cl.evaluate), *REPORTED, "flip", "config")
def evaluate(data: Files = None, **options: Any) -> None:
    """Find which model to use, where to cut, what that earns and how sure that is."""
    needed = ["score"] if options.keys() & {"maturity", "event_count"} else ["outcome", "score"]
    source = _needs(data, options, *needed)
    if "holdout" in options:
        options["holdout"] = [path for word in options["holdout"] for path in _matches(word)]
    output = Output(options, [*source, *options.get("holdout", ())])
    with progress():
        result = cl.evaluate(source, **options)
    output.deliver(result)
    if not result.feasible or result.confirmed == "no":
        raise Alarm


@app.command()
@with_options(*keywords_of(cl.recalibrate), "json", "xlsx", "config")
def recalibrate(
    data: Annotated[
        str | None, typer.Argument(metavar="FILE", help="The rows to fit on or, with --map, to apply it to.")
    ] = None,
    map: Annotated[
        str | None, typer.Option("--map", metavar="FILE", help="Apply a map saved with --json, and fit none.")
    ] = None,
    output: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write a copy of the file with the probabilities added.")
    ] = None,
    column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The added column. Default: SCORE_calibrated.")
    ] = None,
    **options: Any,
) -> None:
    """Fit a map from a score to calibrated probabilities, or apply a saved one."""
    sources = listed(data or [])  # a TOML file may name several
    where = Output(options, [*sources, map], also=[output])
    if (map or output) and (not output or len(sources) != 1 or "-" in (*sources, output)):
        raise InputError("To add probabilities, name one file to read and another for --output.")
    if map and (unused := options.keys() - {"score", *_READING}):
        raise InputError(f"--map applies a saved map, so {flag(min(unused))} has no effect. Leave one out.")
    score, *others = listed(options.pop("score", [])) or [""]
    if others or not (score or map):
        raise InputError("Name one score to recalibrate with --score, or a saved map with --map.")
    wrote = ""
    with progress():
        if map:
            result = read(map, {"recalibration": cl.Recalibration})
        else:
            result = cl.recalibrate(sources or None, score=score, **options)
        if output:
            reading: dict[str, Any] = {key: options.get(key) for key in _READING}
            blanks = result.add_to_file(sources[0], output, score=score, column=column, **reading)
            wrote = f"Wrote {printable(output)}"
            if blanks:
                wrote += f", leaving {plural(blanks, 'row')} without a score blank"
    where.deliver(result, after=wrote)


@app.command()
@with_options(*keywords_of(cl.monitor), *REPORTED, "config")
def monitor(data: Files = None, **options: Any) -> None:
    """Check new rows against a saved result, and exit with 1 on an alarm."""
    source = _needs(data, options, "baseline")
    output = Output(options, [*source, options["baseline"]])
    with progress():
        result = cl.monitor(source, **options)
    output.deliver(result)
    if result.alarm:
        raise Alarm


@app.command()
@with_options("no_score", "decimal", "encoding", "config")
def apply(
    data: Annotated[
        str | None, typer.Argument(metavar="FILE", help="The new rows: CSV, Parquet, Arrow or JSON Lines.")
    ] = None,
    rule: Annotated[str | None, typer.Option(metavar="FILE", help="A result saved by cutline evaluate --json.")] = None,
    output: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write a copy of the file with the decision added.")
    ] = None,
    option: OptionName = None,
    column: Annotated[str | None, typer.Option(metavar="NAME", help="The added column. Default: decision.")] = None,
    decision_only: Annotated[
        bool, typer.Option("--decision-only", help="Add the decision alone, without reasons or a break-even rate.")
    ] = False,
    any_scale: Annotated[
        bool, typer.Option("--any-scale", help="Decide even if the scores look to be on another scale.")
    ] = False,
    **options: Any,
) -> None:
    """Add the decision of a saved result to new rows, which need no outcomes."""
    data, *others = listed(data or "-")
    if data == "-" or others or not rule or not output or output == "-":
        raise InputError("Name one file to read, a saved result with --rule, and another file for --output.")
    Output(options, [data, rule], also=[output])
    result = read(rule, {"evaluation": cl.Evaluation})
    chosen = _option_of(result, option)
    with progress():
        applied = chosen.rule.add_to_file(
            data, output, column=str(column or "decision"), decision_only=decision_only, any_scale=any_scale, **options
        )
    caveat = "" if chosen.feasible else ", which breaks the result's limits"
    if result.confirmed == "no" and chosen.name == result.decision:
        caveat = ", which did not hold on the holdout"
    if chosen.model in result.suspected_leaks:
        caveat = ", whose score looks as if it had seen the outcome"
    if result.reasons and chosen.model not in (None, result.reasons.model) and not decision_only:
        caveat += f". It gives no reasons, since the contributions add up to {quoted(result.reasons.model)}"
    say(f"Applied the rule {quoted(chosen.name)}{caveat}.\n{applied}\n\nWrote {printable(output)}\n")


def _option_of(result: cl.Evaluation, name: str | None) -> Option:
    """The option that is named, or else the recommended one."""
    if (name := name or result.decision) is None:
        names = series([quoted(each.name) for each in result.options], most=12)
        raise InputError(f"This result recommends no rule. To use one all the same, name it with --option: {names}.")
    return result.option(str(name))


@app.command()
@with_options("detail", "section", "html", "xlsx", "title", "csv")
def show(
    saved: Annotated[str, typer.Argument(metavar="FILE", help="A file saved with --json.")],
    sql: Annotated[bool, typer.Option("--sql", help="Print the rule as one SQL expression, and nothing else.")] = False,
    option: OptionName = None,
    dialect: Annotated[
        str | None, typer.Option(metavar="NAME", help="For --sql: standard (the default), duckdb, sqlite or spark.")
    ] = None,
    **options: Any,
) -> None:
    """Show a saved result again, or write its report, its workbook, its tables or its rule as SQL."""
    if sql:
        if options:
            raise InputError(f"--sql prints the rule alone, so {flag(min(options))} has no effect. Leave one out.")
        rule = _option_of(read(saved, {"evaluation": cl.Evaluation}), option).rule
        say(rule.to_sql(dialect or "standard") + "\n", content=True)  # type: ignore[arg-type]
        return
    if option or dialect:
        raise InputError(f"--{'option' if option else 'dialect'} goes with --sql.")
    output, result = Output(options, [saved]), cl.load(saved)
    if isinstance(result, cl.Recalibration) and (output.html or output.tables):
        raise InputError("A recalibration map has no report and no tables.")
    output.deliver(result)
