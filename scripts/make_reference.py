"""Write the manual's reference pages, and the editors' stubs, from the records that the code itself runs on."""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from typer.models import ArgumentInfo

import cutline as cl
from cutline.cli import commands
from cutline.cli.options import OPTIONS, flag
from cutline.core.declaration import Question
from cutline.core.finding import SEVERITIES
from cutline.core.metric import BY_AMOUNT, PROFIT, catalogue
from cutline.report import finding_kinds, tables_of

DOCS = Path(__file__).resolve().parents[1] / "docs"
MADE = "<!-- Written by scripts/make_reference.py from the source. Edit that, and run `make docs`. -->"
STATUSES = {
    "0": "Done.",
    "1": "Nothing meets the limits, the decision did not hold on the holdout, or monitoring raised an alarm.",
    "2": "The input cannot be used, or an output cannot be written.",
    "70": "A fault in cutline.",
    "128 plus a signal's number": "Stopped by Ctrl-C, SIGTERM, SIGHUP or a closed pipe. It finishes the step under "
    "way, and removes its temporary files.",
}


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join("| " + " | ".join(map(as_cell, line)) + " |" for line in lines)


def as_cell(text: str) -> str:
    return " ".join(text.replace("|", "\\|").split())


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
    functions = [f for f in vars(cl.metrics).values() if inspect.isfunction(f) and f.__name__ in cl.metrics.__all__]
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
        "## By amount",
        "These weigh each case by its `exposure`, by default the payoff's amount, and are undefined without one. Each "
        "works in a limit, in `maximize` and as an attribute of a policy. Zero and negative amounts count as they "
        "are. A passed event loses `lgd` of its exposure if that is given, all of it under the fraud payoff, and "
        "otherwise what the payoff charges for it. Where a figure would tell of fewer than five cases, it is rounded.",
        table(
            ["Name", "Question", "Better", "Other names"],
            ([f"`{m.name}`", m.question, better[m.higher_is_better], code(m.synonyms)] for m in BY_AMOUNT),
        ),
        "## Functions of `cl.metrics`",
        "Each takes the outcomes and the scores or decisions, then `pos_label` and `sample_weight`. An undefined "
        "figure is NaN. `cl.bootstrap` gives an interval for any that returns one number. Formulas are in "
        "[methods](methods.md).",
        table(
            ["Function", "Answers", "Keywords"],
            ([f"`{f.__name__}`", summary(f), code(options_of(f))] for f in functions),
        ),
    ]


def findings() -> list[str]:
    rules = sorted(finding_kinds().values(), key=lambda rule: (SEVERITIES.index(rule.severity), rule.code))
    return [
        "# Findings",
        "A finding has a stable code, a severity, a message and advice. The summary shows those that bear on the "
        "decision, and `--section findings` shows all. A finding alone never changes the exit status.",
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
        "## Exit status",
        table(["Status", "Means"], STATUSES.items()),
        "## Files and shells",
        "Long work shows progress on standard error.",
        "Files are written whole or not at all. An output is refused if it is an input under any name, if its ending "
        "promises another format (`--csv strategy=x.xlsx`), or if it lies in an input folder, where the next run "
        "would read it as data; a name that starts with `_` is safe there. CSV, JSON and HTML are UTF-8, also on "
        "standard output, where control characters are spelt out (`\\x1b`).",
        "In any path `~` is the home folder, and the data of `evaluate` and `monitor` may have `*` and `?`. Double "
        "quotes, as in this manual, work in POSIX shells, PowerShell and cmd. In a batch file, write `%` as `%%`.",
        "## Settings in a file",
        "Each option below is also a key of the `--config` file and, apart from those for output, a keyword of the "
        "library, with `_` for `-` and `limits` for `--limit`. A repeatable one takes a list there. Paths in the file "
        "start from its own folder.",
        '```toml\ndata = "cards.csv"\noutcome = "default"\nscore = ["pd_logit", "pd_gbm"]\n'
        'limits = ["approval_rate >= 70%"]\n\n[payoff.lending]\nexposure = "balance"\nmargin = "15%"\nlgd = "50%"\n```',
    ]
    for question in Question:
        rows = (
            [
                f"`{flag(name)} {option.value.rstrip('.')}`".replace(" `", "`"),
                option.full_help,
                ", ".join(c for c in takes if name in takes[c]),
            ]
            for name, option in OPTIONS.items()
            if option.question is question
        )
        parts += [f"## {question.value}", table(["Option", "Meaning", "Commands"], rows)]
    return parts


def sections(thing: object) -> dict[str, str]:
    """The sections of a numpydoc docstring by heading. What comes before them has the empty heading."""
    lead, *rest = re.split(r"^(\w+)\n-{3,}\n", inspect.getdoc(thing) or "", flags=re.MULTILINE)
    return {"": lead.strip()} | {heading: text.strip() for heading, text in zip(rest[::2], rest[1::2], strict=True)}


def entries(section: str) -> list[tuple[list[str], str, str]]:
    """The names, the type and the description of each entry of a section."""
    found = []
    for head, text in re.findall(r"^(\S.*)((?:\n +.*)*)", section, flags=re.MULTILINE):
        names, _, kind = head.partition(" : ")
        found.append((names.split(", "), kind, " ".join(text.split())))
    return found


def by_question(section: str) -> Iterator[str]:
    """Parameters in the groups of the command line's options. One that is no option, as the data is, comes first."""
    groups: dict[Question, list[list[str]]] = {question: [] for question in Question}
    for names, kind, meaning in entries(section):
        question = OPTIONS[names[0]].question if names[0] in OPTIONS else Question.COLUMNS
        groups[question].append([code(names), kind, meaning])
    for question, rows in groups.items():
        if rows:
            yield from (f"**{question.value}**", table(["Parameter", "Type", "Meaning"], rows))


def docstring(thing: object) -> Iterator[str]:
    """A docstring in Markdown."""
    for heading, text in sections(thing).items():
        if heading == "Parameters" and thing is cl.evaluate:
            yield from by_question(text)
        elif heading in ("Parameters", "Attributes"):
            rows = ([code(names), kind, meaning] for names, kind, meaning in entries(text))
            yield table([heading.removesuffix("s"), "Type", "Meaning"], rows)
        elif heading in ("Returns", "Raises"):
            yield from (f"{heading} `{', '.join(names)}`. {meaning}".strip() for names, _, meaning in entries(text))
        else:
            yield f"```pycon\n{text}\n```" if heading == "Examples" else text


def call(name: str, function: Callable[..., object]) -> str:
    """A signature without annotations, and with a long run of optional keywords left to the table beneath."""
    parameters = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()]
    parameters = [p for p in parameters if p.name != "self"]
    shown = [p for p in parameters if len(parameters) < 9 or p.name not in OPTIONS or p.default is p.empty]
    text = str(inspect.Signature(shown))
    return name + (text[:-1] + ", ...)" if len(shown) < len(parameters) else text)


def members(kind: type) -> dict[str, Any]:
    """The public methods and properties that cutline gives a class."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("cutline")]
    found = {name: getattr(kind, name) for base in ours for name in vars(base) if not name.startswith("_")}
    return {name: each for name, each in sorted(found.items()) if inspect.isroutine(each) or isinstance(each, property)}


def library() -> list[str]:
    parts = ["# Library", "`import cutline as cl`. Results are frozen: neither attributes nor mappings can be changed."]
    things = {name: getattr(cl, name) for name in cl.__all__ if name != "__version__"}
    parts.append(", ".join(f"[`{name}`](#cl{name.lower()})" for name in things))
    described: dict[object, str] = {}
    # Functions come first, and a class comes before those that derive from it.
    for name, thing in sorted(things.items(), key=lambda item: (item[0][0].isupper(), item[1] is cl.Best)):
        parts += [f"## `cl.{name}`", *([f"`{call(name, thing)}`"] if inspect.isfunction(thing) else [])]
        parts += docstring(thing)
        held = members(thing) if inspect.isclass(thing) else {}
        own = {key: member for key, member in held.items() if member not in described}
        if properties := [[f"`{key}`", summary(each)] for key, each in own.items() if isinstance(each, property)]:
            parts.append(table(["Property", "Meaning"], properties))
        for owner in dict.fromkeys(described[member] for member in held.values() if member in described):
            shared = [key for key, member in held.items() if described.get(member) == owner]
            parts.append(f"As in [`{owner}`](#cl{owner.lower()}): {code(shared)}.")
        for key, method in own.items():
            if not isinstance(method, property) and key != "installment":  # which is described with `instalment`
                parts += [f"### `{call(f'{name}.{key}', method)}`", *docstring(method)]
        described |= dict.fromkeys(own.values(), name)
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
    from make_stubs import PACKAGE, STUBS, stub

    for each in STUBS:
        (PACKAGE / each).write_text(stub(each), encoding="utf-8")
    for each in PAGES:
        (DOCS / each).write_text(page(each), encoding="utf-8")
