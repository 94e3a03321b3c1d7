"""The first pass: every check on the rows, and from it the query for the rows that count."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from operator import and_
from typing import Any

import narwhals as nw
import polars as pl

from cutline.core import expression
from cutline.core.buckets import UNLABELLED, Buckets
from cutline.core.direction import ROUNDING, ScoreDirection
from cutline.core.errors import InputError
from cutline.core.instalments import Instalments
from cutline.core.loan import Loan, Spans
from cutline.core.row_values import COUNT, WEIGHT
from cutline.core.rows import Origin
from cutline.core.settings import Settings
from cutline.data import checking, codes, faults, presence
from cutline.data.column import Table
from cutline.data.maturity import in_use
from cutline.data.names import locate, plain_ids
from cutline.data.numbers import LARGEST, SMALLEST
from cutline.data.roles import Roles
from cutline.engines.checksums import Checksum, Checksums
from cutline.engines.engine import NAN, Engine, Frame, any_of, ends, sums
from cutline.engines.event_counts import in_parts
from cutline.engines.maturity import aged
from cutline.engines.picking import picked
from cutline.engines.ratings import level_positions
from cutline.engines.summaries import Kinds, Label, summarised


@dataclass(frozen=True)
class Scan:
    """Checked rows that stay on their engine: its counterpart of `Rows`."""

    engine: Engine
    frame: Frame
    """The table's own columns, of those that are used."""
    shape: Callable[[Frame], Frame]
    """From `frame` to the rows that count, with `event` (0, 1 or `UNLABELLED`), `risks` and `row_values` added."""
    risks: Mapping[str, str]
    row_values: Mapping[str, str]
    directions: Mapping[str, ScoreDirection]
    spans: Mapping[str, tuple[float, float]]
    """Each model's lowest risk and highest."""
    labels: Mapping[str, Label]
    origin: Origin
    checksums: Mapping[str, Sequence[Checksum]]
    spare_ids: Sequence[Label] = ()
    """The columns that are plainly named as ids, if none was named."""
    with_replicate: Callable[[Frame], Frame] | None = None
    """Adds each row's replicate group to `rows`, as `replicate`. None unless ids repeat."""
    classes: int = 2
    """How many values `event` can take."""
    refuse_blanks: Callable[[], None] | None = None
    """As in `Rows`."""
    floors: Mapping[Any, str] = field(default_factory=dict)
    """The columns of `rows` that hold the floors of some queues."""
    loan: Mapping[str, nw.Expr] = field(default_factory=dict)
    """As in `Rows`, worked out from `rows`."""

    def multiplier(self, key: str) -> nw.Expr:
        """Each row's `COUNT` or `WEIGHT`, which is 1 in a table without them."""
        return nw.col(self.row_values[key]) if key in self.row_values else nw.lit(1.0)

    def check_unchanged(self, model: str, parts: Sequence[Buckets]) -> None:
        """Refuse buckets of all the rows, in one part or several, that do not hold what the first pass saw."""
        if any(checksum.broken_by(parts) for checksum in self.checksums[model]):
            raise faults.changed()

    @property
    def rows(self) -> Frame:
        return self.shape(self.frame)


def validate(engine: Engine, settings: Settings, *, optional: bool) -> Scan:
    roles, header = Roles(settings), engine.backend.header(engine.table)
    found = locate(roles.titles, header)
    presence.require_id(header, settings)
    presence.require(header, found, roles.needed(optional))
    picker = None if engine.left_out else roles.picker
    if picker:
        presence.require_tested(header, found, roles)
    own = {name: f"c{n}" for n, name in enumerate(found)}
    spare = {} if roles.not_ids is None else locate(plain_ids(header, roles.not_ids), header)
    frame = engine.pick({own[name]: at for name, at in found.items()} | {f"i{at}": at for at in spare.values()})
    schema = frame.collect_schema()
    types = {name: schema[column] for name, column in own.items()}
    spare_ids = [Label(f"i{at}", name, name, schema[f"i{at}"]) for name, at in spare.items()]
    _check_types(types, roles)
    frame = engine.bytewise(frame)
    labels = {name: Label(own[name], name, roles.titles[name], types[name]) for name in own}
    pick, left_out = picked(engine, frame, labels, picker) if picker else (lambda rows: rows, engine.left_out)
    numbers = {name: f"n{own[name]}" for name in own if name in (*roles.numbers, *settings.levels)}
    values = {name: nw.col(column) for name, column in numbers.items()}
    arithmetic = settings.valuation().columns if set(roles["payoff"]) <= own.keys() else {}
    steps = _Steps()
    terms = {text: expression.apply(each, values, steps.functions) for text, each in arithmetic.items()}
    money = {text: nw.when(term.is_finite()).then(term).otherwise(0.0) for text, term in terms.items()}
    outcome = None if settings.event_count else labels.get(settings.outcome)
    counted_by = (values[settings.outcome], values[settings.count or ""]) if settings.event_count in own else None
    sized = values | ({settings.count or "": nw.col("part")} if counted_by else {})
    if maturity := in_use(settings, own):
        dated = labels[settings.date or ""], labels[settings.outcome]
        pick = aged(engine, frame, pick, *dated, maturity, settings.date_order)
        outcome = replace(dated[1], column="state", dtype=nw.Int64())
    elif outcome:
        outcome.peek(engine, pick(frame), outcome.key, faults.not_labels)

    floats = {column: labels[name].as_float(codes.declared(settings, name)) for name, column in numbers.items()}
    for name, rating in settings.ratings.items():
        floats[numbers[name]] = level_positions(engine, frame, pick, labels[name], rating)

    def typed(rows: Frame) -> Frame:
        rows = pick(rows).with_columns(**floats, **({"outcome": outcome.key} if outcome else {}))
        return steps.added(in_parts(rows, *counted_by) if counted_by else rows)

    sizes = {settings.count, settings.weight}
    flags = [
        flag for name, value in values.items() for flag in _flags(value, size=name in (*sizes, settings.event_count))
    ]
    flags += [counted_by[0] > counted_by[1]] if counted_by else []
    unusable = [flag for term in terms.values() for flag in (~term.is_finite(), _outsized(term))]
    states, undefined = _packed("s", flags), _packed("u", [flag.fill_null(True) for flag in unusable])
    totals = ends({numbers[model]: values[model] for model in settings.score})
    totals |= sums({"count": sized[settings.count]} if settings.count else {})
    loan = settings.payoff.loan if settings.payoff and set(roles["payoff"]) <= own.keys() else None
    varying = loan.varying if loan else {}
    loan_values = {name: expression.apply(each, values, steps.functions) for name, each in varying.items()}
    totals |= ends({name: nw.when(value.is_finite()).then(value) for name, value in loan_values.items()})
    summed = Checksums(settings, sized, money)
    totals |= sums(summed.terms())

    def read(kinds: Kinds) -> tuple[checking.Checked, pl.DataFrame]:
        cells = kinds.table
        columns = {name: kinds.column(cells[numbers.get(name, "len")], name, roles.titles[name]) for name in own}
        columns |= {outcome.name: outcome.read(cells["outcome"], kinds)} if outcome else {}
        counted = cells.select(pl.col("count").fill_nan(pl.col("len")) if settings.count else "len").to_series()
        table = Table(header, columns, counted=counted.to_numpy(), encoding=engine.encoding, left_out=left_out)
        checked = checking.check(table, replace(settings, levels={}), optional=optional)  # ratings are numbers by now
        event = cells["outcome"].fill_null(0).to_numpy() if counted_by else checked.event
        event = event + UNLABELLED * (False if checked.unlabelled is None else checked.unlabelled)
        cells = cells.with_columns(event=event, counted=counted).filter(True if checked.keep is None else checked.keep)
        if loan and checked.priced:
            loan.check(_spans(cells.filter(pl.col("event") != UNLABELLED), loan), settings.maturity)
        if checked.priced and any(cells.filter(pl.col("event") != UNLABELLED)[name].max() for name in undefined):
            checking.money(checked, settings)  # names the fault once each kind is shown by a row of its own
            raise InputError("The payoff divides by zero or overflows on some rows.")
        return checked, cells

    summary = partial(
        summarised,
        engine,
        frame,
        "Checking the rows",
        lambda rows: typed(rows).with_columns(**states, **undefined),
        [*["outcome"] * bool(outcome or counted_by), *states, *undefined],
        totals,
        shown=list(numbers.values()),
        lines="lines" if counted_by else None,
        few=True,
    )
    checked, kept = summary(read)

    def refuse_blanks(kinds: Kinds) -> None:
        """Read again, so that the refusal names the first such row."""
        raise read(kinds)[0].blanks or faults.changed()

    def outcome_among(cells: pl.DataFrame) -> nw.Expr:
        value = nw.col("outcome")
        return any_of([value.is_null() if key is None else value == key for key in cells["outcome"].unique().sort()])

    known = bool(checked.origin.event)
    used = [name for name in numbers if checked.priced or name in (*sizes, *settings.score)]
    used = [name for name in used if name != settings.event_count]
    sound = [values[name].is_finite() & (values[name] != 0 if name in sizes else True) for name in used]
    event = outcome_among(kept.filter(event=1)).cast(nw.Int32) if known else nw.lit(0, nw.Int32)
    if checked.unlabelled is not None:  # such rows may lack the payoff's columns
        blank = outcome_among(kept.filter(event=UNLABELLED))
        event = nw.when(blank).then(nw.lit(UNLABELLED, nw.Int32)).otherwise(event)
        sound = [ok if name in (*sizes, *settings.score) else ok | blank for name, ok in zip(used, sound, strict=True)]
    keep = reduce(and_, [*sound, outcome_among(kept)] if known else sound)
    directions = {
        m: ScoreDirection(m in settings.higher_is_safer, types[m] == nw.Float32, settings.levels.get(m, ()))
        for m in settings.score
    }
    risks = {model: f"r{n}" for n, model in enumerate(settings.score)}
    carried = {key: sized[name] for key, name in ((COUNT, settings.count), (WEIGHT, settings.weight)) if name}
    carried |= (terms if checked.unlabelled is None else money) if checked.priced else {}
    row_values = {key: f"l{n}" for n, key in enumerate(carried)}
    spans, checksums = {}, {}
    for model in risks:
        span = kept.select(f"min{numbers[model]}", f"max{numbers[model]}").to_numpy()
        if rounded := codes.overshoots(span.min(), span.max()):
            values[model], span = values[model].clip(0.0, 1.0), span.clip(0, 1)
        checksums[model] = summed.read(kept, model, abs(span).max(), ROUNDING * rounded, priced=checked.priced)
        spans[model] = float(directions[model].risk(span).min()), float(directions[model].risk(span).max())
    added = {
        "event": event,
        **{risks[model]: values[model] * -1.0 if directions[model].safer else values[model] for model in risks},
        **{row_values[key]: value for key, value in carried.items()},
    }

    def shape(rows: Frame) -> Frame:
        return (typed(rows) if checked.keep is None else typed(rows).filter(keep)).with_columns(**added)

    scan = Scan(
        engine, frame, shape, risks, row_values, directions, spans, labels, checked.origin, checksums, spare_ids
    )
    scan = replace(scan, loan=loan_values)
    if checked.unlabelled is None:
        return scan
    return replace(scan, classes=3, refuse_blanks=partial(summary, refuse_blanks) if checked.blanks else None)


def _spans(kinds: pl.DataFrame, loan: Loan) -> Spans:
    found = {name: kinds.select(pl.min(f"min{name}"), pl.max(f"max{name}")).row(0) for name in loan.varying}
    return {name: span for name, span in found.items() if None not in span}


def _check_types(types: Mapping[str, nw.dtypes.DType], roles: Roles) -> None:
    for name, dtype in types.items():
        if dtype.is_nested() or dtype in (nw.Binary, nw.Time, nw.Duration, nw.Object):
            raise faults.not_a_column(name)
        if name in roles.numbers and not (dtype.is_numeric() or dtype in (nw.Boolean, nw.Unknown)):
            raise faults.not_numeric_type(roles.titles[name], type(dtype).__name__)


def _flags(value: nw.Expr, *, size: bool) -> list[nw.Expr]:
    """Enough to tell apart any two values that the checks treat differently."""
    flags = [value.is_nan(), value.is_finite()]
    modest = value.fill_nan(0.0).clip(0.0, 2.0**53)  # Spark floors to an integer, which can overflow
    return [*flags, value < 0, value == 0, modest.floor() < modest, _outsized(value)] if size else flags


def _packed(prefix: str, flags: Sequence[nw.Expr]) -> dict[str, nw.Expr]:
    """The flags as the bits of a few numbers, which are quicker to group by."""
    bits = [flag.cast(nw.Int16) for flag in flags]
    return {f"{prefix}{n}": reduce(lambda a, b: a * 2 + b, bits[n : n + 15]) for n in range(0, len(bits), 15)}


def _outsized(value: nw.Expr) -> nw.Expr:
    return (value.abs() > LARGEST) | ((value.abs() < SMALLEST) & (value != 0))


def _keeping_nan(choose: Callable[..., nw.Expr]) -> Callable[[Any, Any], nw.Expr]:
    """Engines differ in what they make of NaN here, and NumPy keeps it."""

    def chosen(*pair: Any) -> nw.Expr:
        both = [nw.lit(each) if isinstance(each, float) else each for each in pair]
        return nw.when(any_of([each.is_nan() for each in both])).then(NAN).otherwise(choose(*both))

    return chosen


def _where(condition: nw.Expr, value: Any, otherwise: Any) -> nw.Expr:
    def on_rows(given: Any) -> nw.Expr:
        return given if isinstance(given, nw.Expr) else nw.lit(float(given))

    return nw.when(condition).then(on_rows(value)).otherwise(NAN if otherwise is None else on_rows(otherwise))


INSTALMENTS = Instalments(_where)


@dataclass
class _Steps:
    """The working columns of a payoff. Written out at each use, a loan's formulas would take Spark minutes to plan."""

    columns: dict[str, nw.Expr] = field(default_factory=dict)

    @property
    def functions(self) -> expression.Functions:
        extremes = {"min": _keeping_nan(nw.min_horizontal), "max": _keeping_nan(nw.max_horizontal)}
        return extremes | Instalments(_where, self._kept).functions

    def _kept(self, value: Any) -> Any:
        if not isinstance(value, nw.Expr):
            return value
        name = f"step{len(self.columns)}"
        self.columns[name] = value
        return nw.col(name)

    def added(self, rows: Frame) -> Frame:
        for name, value in self.columns.items():
            rows = rows.with_columns(value.alias(name))
        return rows
