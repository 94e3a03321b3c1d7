"""The migration matrix, its bandwidths and its cell tests."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cutline.analyses.migration.compute import Migration, overfull
from cutline.core import formatting
from cutline.render.columns import COUNT, DECIMAL, P_VALUE, PERCENT, TEXT
from cutline.render.names import shortened
from cutline.render.section import Grid, Presentation, Row, Rows, Section, table
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation, Monitoring

ENTERED, LEFT = "(entered)", "(left)"
_NEEDS = "id, grade and date, and an id that has a grade in two neighbouring periods"
_ENDS = {"from": TEXT, "to": TEXT}
_MOST_ON_SCREEN = 10


@table(_NEEDS, **_ENDS)
def migration(result: Evaluation | Monitoring) -> Rows:
    """How many ids went from each grade to each in the next period, with those that `(entered)` and `(left)`."""
    if found := result.migration:
        for start, counts in zip(found.grades, found.matrix, strict=True):
            yield from ({"from": start, "to": end, "rows": n} for end, n in zip(found.grades, counts, strict=True))
        for grade, entered, left in zip(found.grades, found.entered, found.left, strict=True):
            ends = (ENTERED, grade, entered), (grade, LEFT, left)
            yield from ({"from": start, "to": end, "rows": n} for start, end, n in ends if n)


def _row(record: object) -> Row:
    return {{"start": "from", "end": "to"}.get(key, key): value for key, value in vars(record).items()}


@table(
    _NEEDS,
    **_ENDS,
    **dict.fromkeys(("stayed", "upgraded", "downgraded", "entered", "left"), COUNT),
    upper_bandwidth=DECIMAL.headed("bandwidth down"),
    lower_bandwidth=DECIMAL.headed("bandwidth up"),
)
def migration_periods(result: Evaluation | Monitoring) -> Rows:
    """The moves and their bandwidths between each period and the next."""
    return map(_row, result.migration.steps if result.migration else ())


@table(_NEEDS, **_ENDS, share=PERCENT, nearer_share=PERCENT, z=DECIMAL, p_value=P_VALUE.headed("p"))
def migration_tests(result: Evaluation | Monitoring) -> Rows:
    """Each cell of the migration matrix against its neighbour nearer the diagonal."""
    return map(_row, result.migration.tests if result.migration else ())


def _matrices(view: View, found: Migration) -> tuple[list[Grid], list[Grid]]:
    """In shares of each grade, and in counts."""
    keys = {f"to{place}": shortened(grade) for place, grade in enumerate(found.grades)}
    shares: list[Row] = []
    counts: list[Row] = []
    for grade, line, left in zip(found.grades, found.matrix, found.left, strict=True):
        counts.append({"from": grade, **dict(zip(keys, line, strict=True)), "left": left})
        if size := sum(line):
            shares.append({"from": grade, "ids": size, **{key: n / size for key, n in zip(keys, line, strict=True)}})
    counts.append({"from": ENTERED, **dict(zip(keys, found.entered, strict=True))})
    in_shares = migration.typed(ids=COUNT, **{key: PERCENT.headed(grade) for key, grade in keys.items()})
    in_counts = migration.typed(left=COUNT.headed(LEFT), **{key: COUNT.headed(grade) for key, grade in keys.items()})
    return (
        view.grid(in_shares, ["from", "ids", *keys], rows=shares, title="Migration: the grade one period later"),
        view.grid(in_counts, ["from", *keys, "left"], rows=counts, title="In counts, with entries and exits"),
    )


def _section(view: View, result: Evaluation | Monitoring) -> Iterator[Section]:
    found = result.migration
    if found is None or getattr(result, "current", None):  # the evaluation of monitored rows shows it
        return
    total, steps = found.total, len(found.steps)
    stayed, up, down = (
        formatting.percent(n / total.followed) for n in (total.stayed, total.upgraded, total.downgraded)
    )
    span = f"{total.start} to {total.end}"
    if steps > 1:
        span = f"one period to the next, between {total.start} and {total.end}"
    lead = (
        f"From {span}, {down} of the ids graded in both were downgraded, {up} were upgraded and {stayed} kept their "
        f"grade. Besides, {formatting.count(total.entered)} entered and {formatting.count(total.left)} left."
    )
    cells = overfull(found, result.settings.confidence)
    tested = (
        f"{formatting.plural(len(cells), 'cell')} of the matrix {'is' if len(cells) == 1 else 'are'} surely fuller "
        "than the next one towards the diagonal."
        if cells
        else "No cell of the matrix is shown to be fuller than the next one towards the diagonal."
    )
    shares, counts = _matrices(view, found)
    rows = list(migration_periods.rows(result))
    if steps > 1:
        rows.append(_row(total) | {"from": "(all)", "to": ""})
    periods = view.grid(migration_periods, migration_periods.columns, rows=rows, title="By period")
    worst = sorted((test for test in found.tests if test.share > test.nearer_share), key=lambda test: test.z or 0)
    tests = view.grid(
        migration_tests,
        migration_tests.columns,
        rows=map(_row, worst),
        title="Cells fuller than their neighbour",
        note="Each p-value is for one cell alone. The table migration_tests has every cell.",
        folded=True,
    )
    summary: list[str | Grid] = [lead]
    if len(found.grades) <= _MOST_ON_SCREEN and not result.settings.objective:
        summary += shares
    yield Section(
        "Migration",
        f"{tested} {lead}" if cells else f"{lead} {tested}",
        grids=shares + counts + periods + tests,
        summary=summary,
    )


PRESENTATION = Presentation(sections=(_section,), tables=(migration, migration_periods, migration_tests))
