"""The rows in each bin of each input, counted exactly on an engine."""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import add

import narwhals as nw
import numpy as np
import polars as pl

from cutline.core.input_rows import labelled_alike
from cutline.core.input_sums import LEAST_PROBABILITY, BinSums, Edges, Sizes, sums_by_bin, sums_by_code
from cutline.core.inputs import too_many_labels
from cutline.core.row_values import COUNT
from cutline.core.settings import Settings
from cutline.core.valuation import Valuation
from cutline.data.codes import as_stored
from cutline.engines.engine import ONE, stacked, sums
from cutline.engines.row_work import case_weight
from cutline.engines.sampling import input_of
from cutline.engines.scan import Scan
from cutline.engines.summaries import Kinds, Label


def input_sums(scan: Scan, settings: Settings, valuation: Valuation, edges: Mapping[str, Edges]) -> dict[str, BinSums]:
    """One pass for the numbers, which are binned on the engine, and one that lists the values of the others."""
    binned = {name: own for name, own in edges.items() if own is not None and scan.labels[name].dtype.is_numeric()}
    listed = [scan.labels[name] for name in edges if name not in binned]
    found = {}
    codes = [_bin_code(scan.labels[name], own) for name, own in binned.items()]
    for (name, own), table in zip(binned.items(), _totals(scan, valuation, codes, "Binning the inputs"), strict=True):
        found[name] = sums_by_code(table["value"].to_numpy(), len(own) + 2, _sizes(table))

    for label in listed:
        label.peek(scan.engine, scan.frame, label.key, too_many_labels)
    texts = [label.key.cast(nw.String).fill_null("") for label in listed]  # DuckDB leaves out nulls as it stacks
    for label, table in zip(listed, _totals(scan, valuation, texts, "Listing the inputs' labels"), strict=True):
        keys = table["value"].replace("", None)
        if label.dtype.is_numeric() or label.dtype == nw.Boolean:
            keys = keys.cast(pl.Float64)
        column = input_of(label, keys, Kinds(table), settings)
        if edges[label.name] is None:
            (column,) = labelled_alike(label.name, [column])
        found[label.name] = sums_by_bin(column, edges[label.name] or (), _sizes(table))
    return {name: found[name] for name in edges}


def mean_scores(scan: Scan, valuation: Valuation, log_odds: Mapping[str, bool]) -> dict[str, float]:
    def on_scale(model: str) -> nw.Expr:
        score = nw.col(scan.risks[model]) * (-1.0 if scan.directions[model].safer else 1.0)
        probability = score.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
        return (probability / (1 - probability)).log() if log_odds[model] else score

    weight = scan.multiplier(COUNT) * case_weight(scan, valuation)
    rows = scan.rows.select(weight=weight, **{scan.risks[model]: on_scale(model) * weight for model in log_odds})
    totals = scan.engine.run(rows.select(nw.all().sum()), "Averaging the scores").row(0, named=True)
    return {model: totals[scan.risks[model]] / totals["weight"] for model in log_odds}


def _bin_code(label: Label, edges: Sequence[float]) -> nw.Expr:
    """As `bin_codes`."""
    value = nw.col(label.column).cast(nw.Float64)
    reached = [(value >= edge).cast(nw.Int32) for edge in as_stored(tuple(edges), float32=label.dtype == nw.Float32)]
    missing = value.fill_nan(None).is_null()
    return nw.when(missing).then(len(edges) + 1).otherwise(reduce(add, reached, nw.lit(0))).cast(nw.Int32)


def _totals(scan: Scan, valuation: Valuation, values: Sequence[nw.Expr], task: str) -> list[pl.DataFrame]:
    """For each expression, the totals by its `value` and by replicate group."""
    if not values:
        return []
    keys = ["replicate"] if scan.with_replicate else []
    count, weight = scan.multiplier(COUNT).cast(nw.Float64), case_weight(scan, valuation)
    terms = {"len": ONE, "rows": count, "weight": count * weight, "squared_weight": count * weight * weight}
    rows = scan.rows_with_replicate.with_columns(**terms)
    rows, by = stacked(rows, values, [*keys, *terms]), ["which", "value", *keys]
    table = scan.engine.totals(rows, by, sums({name: nw.col(name) for name in terms}), task)
    table = table.cast({"len": pl.Int64}).sort(by)
    return table.partition_by("which")


def _sizes(table: pl.DataFrame) -> Sizes:
    replicate = table["replicate"].to_numpy().astype(np.intp) if "replicate" in table else None
    return Sizes(table["rows"].to_numpy(), table["weight"].to_numpy(), table["squared_weight"].to_numpy(), replicate)
