"""Some of an engine's rows, with their inputs, brought into memory."""

from dataclasses import replace
from functools import partial

import narwhals as nw
import numpy as np
import polars as pl

from cutline.core.buckets import UNLABELLED
from cutline.core.cases import Cases
from cutline.core.inputs import InputColumn
from cutline.core.lots import is_fair, lots
from cutline.core.row_values import COUNT, REPLICATE, RowValues
from cutline.core.settings import Settings
from cutline.core.valuation import Valuation
from cutline.data.inputs import read_input
from cutline.engines.census import census
from cutline.engines.engine import Frame
from cutline.engines.scan import Scan
from cutline.engines.summaries import Kinds, Label

_HASHES = 2**52
_TASK = "Sampling the inputs"


def sampled(scan: Scan, settings: Settings, valuation: Valuation, lines: float, most: int) -> Cases:
    """About `most` of the table's `lines`, picked by their values, or all if there are no more."""
    labels = [scan.labels[name] for name in settings.inputs]
    rows = scan.rows_with_replicate
    values = dict(scan.row_values) | ({REPLICATE: "replicate"} if scan.with_replicate else {})
    keys = {label.column: label.key for label in labels}
    plain = ["event", *scan.risks.values(), *values.values()]
    # Identical rows come together. Were the outcome hashed, their events could come without their other rows.
    hashed = [column for column in plain if column not in ("event", values.get(COUNT))]
    rows = scan.engine.hashed(rows.select(*plain, **keys), [*hashed, *keys])

    share, model = min(1.0, most / lines), settings.score[0]
    table = None
    if share < 1 and COUNT not in values:
        drawn = rows.filter(lots(nw.col(scan.risks[model]), scan.spans[model]) < share).head(2 * most)
        table = scan.engine.run(drawn, _TASK).with_columns(len=1)
    if table is None or not is_fair(table[scan.risks[model]].to_numpy(), most):
        table, share = _by_hash(scan, rows, share, most)
    table = table.sort("hash", *plain, *keys)

    columns = {key: table[column].cast(pl.Float64).to_numpy() for key, column in values.items()}
    if (repeats := table["len"].to_numpy().astype(np.float64)).max() > 1:
        columns[COUNT] = repeats * columns.get(COUNT, 1.0)
    event = table["event"].to_numpy()
    cases = Cases(
        event == 1,
        {model: table[column].to_numpy() for model, column in scan.risks.items()},
        scan.directions,
        RowValues(columns),
        valuation,
        origin=scan.origin,
        inputs={label.name: input_of(label, table[label.column], Kinds(table), settings) for label in labels},
        share=share,
        census=partial(census, scan, settings, valuation) if share < 1 else None,
    )
    return cases.with_unlabelled(event == UNLABELLED) if (event == UNLABELLED).any() else cases


def _by_hash(scan: Scan, rows: Frame, share: float, most: int) -> tuple[pl.DataFrame, float]:
    """Each distinct row that is picked, with its `len`; and the share, which many identical rows make larger."""
    while True:
        picked = rows.filter(nw.col("hash") < int(share * _HASHES)).group_by(rows.collect_schema().names())
        table = scan.engine.run(picked.agg(nw.len()), _TASK)
        if share == 1 or table.height > most / 2:
            return table, share
        share = min(1.0, share * most / max(table.height, 1))


def input_of(label: Label, keys: pl.Series, kinds: Kinds, settings: Settings) -> InputColumn:
    column = replace(label.read(keys, kinds), place=lambda row: "some row")
    return read_input(column, None, settings.decimal)
