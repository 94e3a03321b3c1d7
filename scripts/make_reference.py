"""Write the manual's reference pages from the records that the code itself runs on."""

import inspect
from collections.abc import Iterable, Sequence
from pathlib import Path

from typer.models import ArgumentInfo

import cutline as cl
from cutline.cli import commands
from cutline.cli.options import OPTIONS, flag
from cutline.core.finding import SEVERITIES
from cutline.core.metric import PROFIT, catalogue
from cutline.report import finding_kinds, tables_of

DOCS = Path(__file__).resolve().parents[1] / "docs"
MADE = "<!-- Written by scripts/make_reference.py from the source. Edit that, and run `make docs`. -->"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def summary(thing: object) -> str:
    return " ".join((inspect.getdoc(thing) or "").split("\n\n")[0].split())


def code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def options_of(function: object) -> list[str]:
    parameters = inspect.signature(function).parameters.values()  # type: ignore[arg-type]
    return [
        p.name if p.default is p.empty else f"{p.name}={p.default!r}" for p in parameters if p.kind is p.KEYWORD_ONLY
    ]


def metrics() -> list[str]:
    better = {True: "higher", False: "lower", None: ""}
    functions = [f for f in vars(cl.metrics).values() if inspect.isfunction(f) and f.__module__ == cl.metrics.__name__]
    return [
        "# Metrics",
        "## At a cutoff",
        "Each works in a limit, in `maximize` (which seeks the better direction), as an attribute of a policy or a "
        "`Confusion`, and as `cl.metrics.NAME(y_true, y_pred)`. Names may be typed in any letter case. `f2`, `f0.5` "
        "and the like name other F-scores. Positive means the event.",
        table(
            ["Name", "Question", "Better", "Other names"],
            ([f"`{m.name}`", m.question, better[m.higher_is_better], code(m.synonyms)] for m in (*catalogue(), PROFIT)),
        ),
        "## Functions of `cl.metrics`",
        "Each takes the outcomes and the scores or decisions, then `pos_label` and `sample_weight`. An undefined "
        "figure is NaN. `cl.bootstrap` gives an interval for any that returns one number. Formulas are in "
        "[methods](methods.md).",
        table(
            ["Function", "Answers", "Keywords"],
            ([f"`{f.__name__}`", summary(f), code(options_of(f))] for f in functions if f.__name__[0] != "_"),
        ),
    ]


def findings() -> list[str]:
    rules = sorted(finding_kinds().values(), key=lambda rule: (SEVERITIES.index(rule.severity), rule.code))
    return [
        "# Findings",
        "A finding has a stable code, a severity, a message and advice. None changes the exit status. The summary "
        "shows the gravest, and `--detail` shows all.",
        table(
            ["Code", "Severity", "Raised when", "What to do"],
            ([f"`{r.code}`", r.severity, r.meaning, r.advice] for r in rules),
        ),
    ]


def own_option(parameter: inspect.Parameter) -> str:
    (info,) = parameter.annotation.__metadata__
    return f"`{info.metavar if isinstance(info, ArgumentInfo) else flag(parameter.name)}`: {info.help}"


def command_line() -> list[str]:
    found = {c.callback.__name__: c.callback for c in commands.app.registered_commands if c.callback}
    takes = {name: inspect.signature(command).parameters for name, command in found.items()}
    own = {name: [own_option(p) for p in found.values() if p.name not in OPTIONS] for name, found in takes.items()}
    parts = [
        "# Commands",
        table(
            ["Command", "Does", "Takes"],
            ([f"`cutline {name}`", summary(f), "<br>".join(own[name])] for name, f in found.items()),
        ),
        "Exit status: 0 done; 1 no model can meet the limits, or monitoring raised an alarm; 2 unusable "
        "input, or an output that cannot be written; 70 a fault in cutline. Stopped by Ctrl-C, SIGTERM, SIGHUP or a "
        "closed pipe, it finishes the step under way, removes its temporary files and ends with 128 plus the signal's "
        "number. Long work shows progress on standard error.",
        "Files are written whole or not at all. An output is refused if it is an input under any name, if its ending "
        "promises another format (`--csv strategy=x.xlsx`), or if it lies in an input folder, where the next run "
        "would read it as data; a name that starts with `_` is safe there. CSV, JSON and HTML are UTF-8, also on "
        "standard output, where control characters are spelt out (`\\x1b`).",
        "In any path `~` is the home folder, and the data of `evaluate` and `monitor` may have `*` and `?`. Double "
        "quotes, as in this manual, work in POSIX shells, PowerShell and cmd. In a batch file, write `%` as `%%`.",
        "Each option below is also a key of the `--config` file and, apart from those for output, a keyword of the "
        "library, with `_` for `-` and `limits` for `--limit`. A repeatable one takes a list there. Paths in the file "
        "start from its own folder.",
        '```toml\ndata = "cards.csv"\noutcome = "default"\nscore = ["pd_logit", "pd_gbm"]\n'
        'limits = ["approval_rate >= 70%"]\n\n[payoff.lending]\nexposure = "balance"\nmargin = "15%"\nlgd = "50%"\n```',
    ]
    for panel in dict.fromkeys(option.panel for option in OPTIONS.values()):
        rows = (
            [
                f"`{flag(name)} {option.value.rstrip('.')}`".replace(" `", "`"),
                option.full_help,
                ", ".join(c for c in takes if name in takes[c]),
            ]
            for name, option in OPTIONS.items()
            if option.panel == panel
        )
        parts += [f"## {panel}", table(["Option", "Meaning", "Commands"], rows)]
    return parts


def call(name: str, function: object) -> str:
    """A signature without annotations, and with a long run of keywords left to the command reference."""
    parameters = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()]  # type: ignore[arg-type]
    shown = [
        p
        for p in parameters
        if p.name != "self" and (len(parameters) < 9 or p.name not in OPTIONS or p.default is p.empty)
    ]
    text = str(inspect.Signature(shown))
    return name + (text[:-1] + ", ...)" if len(shown) < len(parameters) - 1 else text)


def library() -> list[str]:
    parts = [
        "# Library",
        "`import cutline as cl`. Keywords shown as `...` are the [command line's options](commands.md).",
    ]
    things = {name: getattr(cl, name) for name in cl.__all__}
    for name, thing in sorted(things.items(), key=lambda item: item[0][0].isupper()):
        if not callable(thing):
            continue
        text = (inspect.getdoc(thing) or "").split("\n\n>>>")[0]
        parts += [f"## `cl.{name}`", *([f"`{call(name, thing)}`"] if inspect.isfunction(thing) else []), text]
        members = [
            [f"`{key if isinstance(member, property) else call(key, member)}`", summary(member)]
            for key, member in inspect.getmembers(thing, lambda m: inspect.isroutine(m) or isinstance(m, property))
            if inspect.isclass(thing)
            and thing not in (cl.InputError, cl.Estimate)
            and key[0] != "_"
            and summary(member)
        ]
        parts += [table(["Member", "Meaning"], members)] if members else []
    rows = [[f"`{name}`", found.meaning] for name, found in tables_of().items()]
    return [
        *parts,
        "## Tables",
        "`result.table(name)` is a Polars data frame; `--csv name=file.csv` saves it. An estimate becomes a column "
        "with `_low` and `_high` beside it. A reloaded result has its curves at up to 1,000 cutoffs.",
        table(["Name", "Holds"], rows),
    ]


PAGES = {"metrics.md": metrics, "findings.md": findings, "commands.md": command_line, "library.md": library}


def page(name: str) -> str:
    title, *parts = PAGES[name]()
    return "\n\n".join([title, MADE, *parts]) + "\n"


if __name__ == "__main__":
    for each in PAGES:
        (DOCS / each).write_text(page(each), encoding="utf-8")
