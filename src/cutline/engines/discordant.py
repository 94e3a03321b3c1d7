"""The pass that sums the rows which two rules decide differently, for many pairs of rules at once."""

from collections.abc import Mapping, Sequence
from operator import itemgetter

import narwhals as nw
import numpy as np
import polars as pl

from cutline.core.arrays import Floats
from cutline.core.buckets import (
    UNLABELLED,
    ByClass,
    class_sums_of,
    replicated_keys,
    summed_keys,
)
from cutline.core.replicates import GROUPS
from cutline.core.row_values import REPLICATE
from cutline.core.rule import by_label
from cutline.core.source import FEW, DiscordantRows, RuleChange
from cutline.core.sums import Sums
from cutline.core.valuation import Valuation
from cutline.engines.engine import Frame, any_of, stacked
from cutline.engines.groupings import Coding
from cutline.engines.scan import Scan
from cutline.engines.tallying import BY_ID, by_class, low_and_high, summed

_SIZES = 1024  # classes of size for each factor of e, among which the largest gains are found


def discordant(
    scan: Scan, changes: Sequence[RuleChange], valuation: Valuation, coding: Coding | None, cutoff_by: Coding | None
) -> list[dict[RuleChange, DiscordantRows]]:
    """For each group of the coding, or for the whole table as one, the rows that each change of rule moves."""
    keys = summed_keys(list(scan.money), weighted=valuation.weighted)
    linear = replicated_keys(list(scan.money), weighted=valuation.weighted) if scan.with_replicate else []
    zeros = dict.fromkeys(keys, np.zeros((scan.classes, 2)))
    zeros |= {(REPLICATE, *key): np.zeros((scan.classes, 2, GROUPS)) for key in linear}
    nobody = _from_sums(zeros, valuation, np.empty(0))
    found = [dict.fromkeys(changes, nobody) for _ in (coding.labels if coding else [""])]
    if not changes:
        return found
    rows, by = _moved_rows(scan, changes, valuation, coding, cutoff_by), ["which", "group", "event", "way"]
    by_id = {}
    if linear:
        cells = scan.engine.totals(rows, [*by, "replicate"], summed(scan, linear), BY_ID)
        by_id = cells.partition_by("which", "group", as_dict=True)
    if not coding:
        gain = nw.col("gain")
        rows = rows.with_columns(size=((gain.abs() + 1e-300).log() * _SIZES).floor(), gains=gain > 0)
        by += ["size", "gains"]
    figures = {**summed(scan, keys), **low_and_high("gain")}
    cells = scan.engine.totals(rows, by, figures, "Finding the rows that change sides")
    for (which, group), part in cells.partition_by("which", "group", as_dict=True).items():
        totals = by_class(part, keys, [part["event"], part["way"]], (scan.classes, 2))
        if linear:
            own = by_id[which, group]
            each = by_class(own, linear, [own["event"], own["way"], own["replicate"]], (scan.classes, 2, GROUPS))
            totals |= {(REPLICATE, *key): held for key, held in each.items()}
        gains = np.empty(0) if coding else _extremes(part.filter(pl.col("event") != UNLABELLED))
        found[group][changes[which]] = _from_sums(totals, valuation, gains)
    return found


def _moved_rows(
    scan: Scan, changes: Sequence[RuleChange], valuation: Valuation, coding: Coding | None, cutoff_by: Coding | None
) -> Frame:
    """Each row once for each change that moves it, with `which` change, its `group`, its `gain` and its `way`.

    That is 0 for a row that is now flagged, and 1 for one that is now passed.
    """
    risks, columns = scan.rule_columns
    by_group: dict[str, Floats] = {}

    def look_up(numbers: Mapping[str, float], otherwise: float) -> nw.Expr:
        assert cutoff_by is not None
        name = f"by_group{len(by_group)}"
        by_group[name] = np.nan_to_num(by_label(cutoff_by.labels, numbers, otherwise))
        return nw.col(name)

    rules = dict.fromkeys(rule for change in changes for rule in (change.before, change.after))
    names = {rule: f"rule{n}" for n, rule in enumerate(rules)}
    flags = {name: rule.flags(risks, columns, look_up).cast(nw.Int32) for rule, name in names.items()}
    signs = {f"change{n}": nw.col(names[each.after]) - nw.col(names[each.before]) for n, each in enumerate(changes)}
    rows = scan.rows_with_replicate
    if by_group and cutoff_by:
        rows = cutoff_by.looked_up(scan.engine, rows, by_group)
    rows = rows.with_columns(**flags).with_columns(**signs).filter(any_of([nw.col(name) != 0 for name in signs]))
    rows = coding.added(scan.engine, rows) if coding else rows.with_columns(group=nw.lit(0, nw.Int32))
    carried = ["event", "group", *scan.row_values.values(), *(["replicate"] if scan.with_replicate else [])]
    sign = nw.col("value")
    rows = stacked(rows, [nw.col(name) for name in signs], carried).filter(sign != 0)
    if_event, otherwise = (nw.lit(0.0) + valuation.saving(event, columns) for event in (True, False))
    saved = nw.when(nw.col("event") == 1).then(if_event).otherwise(otherwise)
    return rows.with_columns(gain=saved * sign, way=(sign < 0).cast(nw.Int32))


def _from_sums(sums: ByClass, valuation: Valuation, gains: Floats) -> DiscordantRows:
    out, into = (class_sums_of({key: both[:, way] for key, both in sums.items()}, valuation) for way in (0, 1))
    ways = (0, 1) if len(sums[()]) > UNLABELLED else ()
    blank = Sums(lambda key: sums[key][UNLABELLED], False, valuation.unrestated)
    return DiscordantRows(out, into, gains[:FEW], gains[-FEW:], tuple(blank.map(itemgetter(way)) for way in ways))


def _extremes(cells: pl.DataFrame) -> Floats:
    """Ascending gains, among them the lowest and the highest. A class of three or more is taken as evenly spread."""
    ends = pl.concat([cells.bottom_k(FEW, by="low"), cells.top_k(FEW, by="high")]).unique()
    spreads = (np.linspace(low, high, int(min(rows, 2 * FEW))) for low, high, rows in ends["low", "high", "s0"].rows())
    return np.sort(np.concatenate([[], *spreads]))
