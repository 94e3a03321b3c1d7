"""The passes that reduce checked rows to sums. Each serves many models, groups or questions at once."""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import itemgetter, mul

import narwhals as nw
import numpy as np
import polars as pl

from cutline.core.arrays import Floats, Ints
from cutline.core.buckets import (
    UNLABELLED,
    Buckets,
    ByClass,
    ReplicateSums,
    class_sums_of,
    replicated_keys,
    summed_keys,
)
from cutline.core.delong import RankedPair
from cutline.core.losses import LOSSES
from cutline.core.replicates import GROUPS
from cutline.core.row_values import COUNT, REPLICATE, RISK, WEIGHT, Key
from cutline.core.rule import Columns, by_label
from cutline.core.source import FEW, DiscordantRows, RuleChange
from cutline.core.sums import Sums
from cutline.core.valuation import Valuation
from cutline.engines.engine import Figures, Frame, any_of, stacked, sums
from cutline.engines.groupings import Coding
from cutline.engines.validation import Scan

Ranges = Sequence[tuple[float, float]]
Placements = tuple[Floats, Floats]
"""The lowest risk in each of a model's buckets, and for each the placement of its other rows and of its events."""

_MODELS_AT_ONCE = 16
_BY_ID = "Summing by id"
_SIZES = 1024  # classes of size for each factor of e, among which the largest gains are found


def tally(
    scan: Scan,
    edges: Mapping[str, Floats],
    task: str | None,
    *,
    within: Mapping[str, Ranges] | None = None,
    coding: Coding | None = None,
) -> dict[tuple[str, int], Buckets]:
    """The buckets between each model's edges, by model and group; of the rows `within` some ranges, if given."""
    names, found = list(edges), {}
    keys = summed_keys(_money(scan), weighted=WEIGHT in scan.row_values, risk=True, losses=True)
    for start in range(0, len(names), _MODELS_AT_ONCE):
        models = names[start : start + _MODELS_AT_ONCE]
        cells = _cells(scan, scan.rows, {model: edges[model] for model in models}, keys, task, within, coding)
        for (model, group), part in cells.partition_by("model", "group", as_dict=True).items():
            found[models[model], group] = _buckets(part, keys, scan.classes)
    for name in () if within else names:
        parts = {group: held for (model, group), held in found.items() if model == name}
        scan.check_unchanged(name, list(parts.values()))
        if coding:
            coding.check_unchanged(parts)
    return found


def replicates(
    scan: Scan, edges: Mapping[str, Floats], coding: Coding | None = None
) -> dict[tuple[str, int], ReplicateSums]:
    """The sums of each replicate group between each model's edges, by model and group. Nothing unless ids repeat."""
    if scan.with_replicate is None:
        return {}
    names, found, rows = list(edges), {}, scan.with_replicate(scan.rows)
    keys = replicated_keys(_money(scan), weighted=WEIGHT in scan.row_values, scored=True)
    for start in range(0, len(names), _MODELS_AT_ONCE):
        models = names[start : start + _MODELS_AT_ONCE]
        cells = _cells(scan, rows, {m: edges[m] for m in models}, keys, _BY_ID, None, coding, by_replicate=True)
        for (model, group), part in cells.partition_by("model", "group", as_dict=True).items():
            cell, slot, replicate = (part[name].to_numpy().astype(np.intp) for name in ("cell", "slot", "replicate"))
            sums = {key: part[f"s{n}"].cast(pl.Float64).to_numpy() for n, key in enumerate(keys)}
            found[models[model], group] = ReplicateSums(
                edges[models[model]], cell % scan.classes, slot, replicate, sums
            )
    return found


def inside(scan: Scan, model: str, ranges: Ranges) -> nw.Expr:
    return any_of([nw.col(scan.risks[model]).is_between(low, high) for low, high in ranges])


def _cells(
    scan: Scan,
    rows: Frame,
    edges: Mapping[str, Floats],
    keys: Sequence[Key],
    task: str | None,
    within: Mapping[str, Ranges] | None,
    coding: Coding | None,
    *,
    by_replicate: bool = False,
) -> pl.DataFrame:
    """The sums for each model, class, range between edges and group, and either its ends or each replicate group."""
    models = list(edges)
    risks = [nw.col(scan.risks[model]) for model in models]
    if within:
        wanted = [inside(scan, model, within[model]) for model in models]
        rows = rows.filter(any_of(wanted))
        risks = [nw.when(own).then(risk) for own, risk in zip(wanted, risks, strict=True)]
    carried = ["event", *scan.row_values.values(), *(["replicate"] if by_replicate else [])]
    if coding:
        rows, carried = coding.added(scan.engine, rows), [*carried, "group"]
    rows = stacked(rows, risks, carried)
    rows = rows.drop_nulls("value") if within else rows
    rows, width = scan.engine.search_scores(rows, {"which": ("value", [edges[model] for model in models])})
    safer = [nw.col("which") // width == n for n, model in enumerate(models) if scan.directions[model].safer]
    # The probability that was given to the outcome is the distance from the risk that would have ruled it out.
    wrong = 1 - nw.col("event") - any_of(safer).cast(nw.Int32) if safer else 1 - nw.col("event")
    given = (nw.col("value") - wrong).abs().clip(upper_bound=1.0)
    losses = {name: f"loss{n}" for n, name in enumerate(LOSSES.values())}
    rows = rows.with_columns(given=given, cell=nw.col("which") * scan.classes + nw.col("event"))
    rows = rows.with_columns(**{losses[name]: loss(nw.col("given")) for loss, name in LOSSES.items()})
    sizes = {"cell": len(models) * width * scan.classes} | ({"group": len(coding.labels)} if coding else {})
    figures = _sums(scan, keys, {RISK: "value", **losses})
    if by_replicate:
        cells = scan.engine.grid_totals(rows, sizes | {"replicate": GROUPS}, figures, task)
    else:
        cells = scan.engine.grid_totals(rows, sizes, {**figures, **_ends("value")}, task)
    return cells.with_columns(
        model=pl.col("cell") // (scan.classes * width),
        slot=pl.col("cell") // scan.classes % width,
        group=pl.col("group") if coding else 0,
    )


def _buckets(cells: pl.DataFrame, keys: Sequence[Key], classes: int) -> Buckets:
    ends = cells.group_by(slot=pl.col("cell") // classes).agg(pl.min("low"), pl.max("high")).sort("slot")
    slot, side = np.divmod(cells["cell"].to_numpy(), classes)
    low, high = (ends[end].to_numpy() + 0.0 for end in ("low", "high"))
    sums = _by_class(cells, keys, (side, ends["slot"].to_numpy().searchsorted(slot)), (classes, low.size))
    return Buckets(low, high, sums, low < high)


def inputs(scan: Scan) -> tuple[Columns, Columns]:
    """The risks and the money, as rules read them."""
    risks, columns = ({key: nw.col(name) for key, name in names.items()} for names in (scan.risks, scan.row_values))
    return risks, {**columns, **{queue: nw.col(name) for queue, name in scan.floors.items()}}


def discordant(
    scan: Scan,
    changes: Sequence[RuleChange],
    valuation: Valuation,
    coding: Coding | None = None,
    cutoff_by: Coding | None = None,
) -> list[dict[RuleChange, DiscordantRows]]:
    """For each group, or for the whole table as one, the rows that each change of rule moves."""
    keys, groups = summed_keys(_money(scan), weighted=valuation.weighted), ["group"] * bool(coding)
    apart = ["replicate"] if scan.with_replicate else []
    linear = replicated_keys(_money(scan), weighted=valuation.weighted) if apart else []
    zeros = dict.fromkeys(keys, np.zeros((scan.classes, 2))) | {
        (REPLICATE, *key): np.zeros((scan.classes, 2, GROUPS)) for key in linear
    }
    nobody = _discordant(zeros, valuation, np.empty(0))
    found = [dict.fromkeys(changes, nobody) for _ in (coding.labels if coding else [""])]
    if not changes:
        return found
    risks, columns = inputs(scan)
    lookups: dict[str, tuple[Floats, str]] = {}

    def look_up(numbers: Mapping[str, float], otherwise: float) -> nw.Expr:
        assert cutoff_by is not None
        name = f"by_group{len(lookups)}"
        lookups[name] = np.nan_to_num(by_label(cutoff_by.labels, numbers, otherwise)), "group"
        return nw.col(name)

    rules = dict.fromkeys(rule for change in changes for rule in (change.before, change.after))
    names = {rule: f"rule{n}" for n, rule in enumerate(rules)}
    flags = {name: rule.flags(risks, columns, look_up).cast(nw.Int32) for rule, name in names.items()}
    # 1 where a row is now flagged, and -1 where it is now passed.
    signs = {f"change{n}": nw.col(names[each.after]) - nw.col(names[each.before]) for n, each in enumerate(changes)}
    rows = scan.with_replicate(scan.rows) if scan.with_replicate else scan.rows
    if lookups and cutoff_by:
        kept = rows.collect_schema().names()
        rows = scan.engine.look_up(cutoff_by.added(scan.engine, rows), lookups).select(*kept, *lookups)
    rows = rows.with_columns(**flags).with_columns(**signs)
    changed = [nw.col(f"change{n}") for n in range(len(changes))]
    rows = rows.filter(any_of([change != 0 for change in changed]))
    rows = coding.added(scan.engine, rows) if coding else rows
    rows = stacked(rows, changed, ["event", *scan.row_values.values(), *groups, *apart])
    rows = rows.filter(nw.col("value") != 0)
    saved = [nw.lit(0.0) + valuation.saving(event, columns) for event in (True, False)]
    rows = rows.with_columns(gain=nw.when(nw.col("event") == 1).then(saved[0]).otherwise(saved[1]) * nw.col("value"))
    gain, keyed = nw.col("gain"), ["which", "value", "event", *groups]
    by_id = {}
    if apart:
        cells = scan.engine.totals(rows, [*keyed, *apart], _sums(scan, linear, {}), _BY_ID)
        by_id = (cells if coding else cells.with_columns(group=0)).partition_by("which", "group", as_dict=True)
    if not coding:
        rows = rows.with_columns(size=((gain.abs() + 1e-300).log() * _SIZES).floor(), gains=gain > 0)
        keyed += ["size", "gains"]
    figures = {**_sums(scan, keys, {}), **_ends("gain")}
    cells = scan.engine.totals(rows, keyed, figures, "Finding the rows that change sides")
    cells = cells if coding else cells.with_columns(group=0)
    for (which, group), part in cells.partition_by("which", "group", as_dict=True).items():
        sums = _by_class(
            part, keys, (part["event"].to_numpy(), (part["value"] < 0).cast(pl.Int8).to_numpy()), (scan.classes, 2)
        )
        if apart:
            own = by_id[which, group]
            places = (own["value"] < 0).cast(pl.Int64) * GROUPS + own["replicate"]
            each = _by_class(own, linear, (own["event"].to_numpy(), places.to_numpy()), (scan.classes, 2 * GROUPS))
            sums = {**sums, **{(REPLICATE, *key): held.reshape(-1, 2, GROUPS) for key, held in each.items()}}
        gains = np.empty(0) if coding else _extremes(part.filter(pl.col("event") != UNLABELLED))
        found[group][changes[which]] = _discordant(sums, valuation, gains)
    return found


def _discordant(sums: ByClass, valuation: Valuation, gains: Floats) -> DiscordantRows:
    out, into = (class_sums_of({key: both[:, way] for key, both in sums.items()}, valuation) for way in (0, 1))
    ways = (0, 1) if len(sums[()]) > UNLABELLED else ()
    blank = Sums(lambda key: sums[key][UNLABELLED], False, valuation.unrestated)
    return DiscordantRows(out, into, gains[:FEW], gains[-FEW:], tuple(blank.map(itemgetter(way)) for way in ways))


def _extremes(cells: pl.DataFrame) -> Floats:
    """Ascending gains, among them the lowest and the highest. A class of three or more is taken as evenly spread."""
    ends = pl.concat([cells.bottom_k(FEW, by="low"), cells.top_k(FEW, by="high")]).unique()
    spreads = (np.linspace(low, high, int(min(rows, 2 * FEW))) for low, high, rows in ends["low", "high", "s0"].rows())
    return np.sort(np.concatenate([[], *spreads]))


def placement_squares(
    scan: Scan, pairs: Sequence[RankedPair], placements: Mapping[str, Placements]
) -> dict[RankedPair, tuple[float, float]]:
    """`Source.placement_squares` for each pair of models."""
    steps = {
        f"m{scan.risks[model]}": (scan.risks[model], lows, np.r_[values[:1], values])
        for model, (lows, values) in placements.items()
    }
    weights = [scan.row_values[key] for key in (COUNT, WEIGHT, WEIGHT) if key in scan.row_values]
    rows = scan.rows.select("event", *set(weights), *(scan.risks[model] for model in placements))
    rows = rows.filter(nw.col("event") != UNLABELLED) if scan.classes > UNLABELLED else rows
    rows = scan.engine.stepped(rows, steps, side=nw.col("event"), scores=True)
    squares = {}
    for n, pair in enumerate(pairs):
        first, second = (nw.col(f"m{scan.risks[model]}") for model in pair.models)
        gap = second - first - pair.gain
        squares[f"s{n}"] = reduce(mul, map(nw.col, weights), gap * gap)
    totals = rows.with_columns(**squares).group_by("event").agg(nw.col(*squares).sum())
    found = scan.engine.run(totals, "Pairing the models row by row")
    events, others = found.filter(event=1), found.filter(event=0)
    return {pair: (events[name].item(), others[name].item()) for pair, name in zip(pairs, squares, strict=True)}


def _money(scan: Scan) -> list[str]:
    return [key for key in scan.row_values if key not in (COUNT, WEIGHT)]


def _sums(scan: Scan, keys: Sequence[Key], more: Mapping[str, str]) -> Figures:
    """The sums that the keys name, as `s0`, `s1` and so on."""
    columns = {**scan.row_values, **more}
    counted = (COUNT,) if COUNT in columns else ()
    factors = ([nw.col(columns[name]) for name in (*counted, *key)] or [nw.lit(1.0)] for key in keys)
    return sums({f"s{n}": reduce(mul, each) for n, each in enumerate(factors)})


def _ends(column: str) -> Figures:
    return {"low": ("min", nw.col(column)), "high": ("max", nw.col(column))}


def _by_class(cells: pl.DataFrame, keys: Sequence[Key], at: tuple[Ints, Ints], shape: tuple[int, int]) -> ByClass:
    places = at[0].astype(np.intp) * shape[1] + at[1]
    names = {key: f"s{n}" for n, key in enumerate(keys)}
    return {
        key: np.bincount(places, cells[name].to_numpy(), shape[0] * shape[1]).astype(np.float64).reshape(shape)
        for key, name in names.items()
    }
