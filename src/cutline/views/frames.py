"""Tables as Polars data frames and as CSV."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from cutline.analyses.decision.curves import CURVES, curve
from cutline.core.errors import InputError
from cutline.core.estimate import Estimate
from cutline.core.spelling import choice, unknown
from cutline.data.runtime import need_threads
from cutline.results.evaluation import Result
from cutline.results.monitoring import MonitorResult
from cutline.views.tables import MONITORING_TABLES, NEEDS, TABLES, Row

if TYPE_CHECKING:
    import polars as pl

NAMES = (*TABLES, "cutoffs", *CURVES)


def applicable(result: Result) -> list[str]:
    """The names of the tables that a result has."""
    return [name for name in NAMES if name not in NEEDS or any(TABLES[name](result))]


def frame(result: Result, name: str, model: str | None = None) -> "pl.DataFrame":
    import polars as pl

    need_threads()
    name = choice("table", name, NAMES)
    if model is not None and model not in result.models:
        raise unknown("model", model, result.models)
    if name in NEEDS and name not in applicable(result):
        raise InputError(f"This result has no table {name}. It needs {NEEDS[name]}.")
    if name in TABLES:
        return frame_of(TABLES[name](result), model)
    parts = []
    for each in result.models if model is None else [model]:
        found, settings = result.models[each], result.settings
        columns = curve(
            found.tally or found.stops, name if name in CURVES else None, settings.beta, profit=bool(settings.payoff)
        )
        finite = (pl.when(pl.col(column).is_finite()).then(column) for column in columns)
        parts.append(pl.DataFrame(columns).select(pl.lit(each).alias("model"), *finite))
    return pl.concat(parts)


def monitoring_frame(result: MonitorResult, name: str, model: str | None = None) -> "pl.DataFrame":
    """A table of the monitoring run or, once there are outcomes, any table of the new rows."""
    name = choice("table", name, (*MONITORING_TABLES, *(NAMES if result.current else ())))
    if result.current and name not in MONITORING_TABLES:
        return frame(result.current, name, model)
    return frame_of(MONITORING_TABLES[name](result), model)


def frame_of(rows: Iterable[Row], model: str | None) -> "pl.DataFrame":
    """The rows, with each estimate as its value and, where there are any, `_low`, `_high` and `_p` columns."""
    import polars as pl

    need_threads()
    flat: list[Row] = []
    extras: set[str] = set()
    for row in rows:
        if model not in (None, row.get("model") or row.get("challenger") or model):
            continue
        cells = {}
        for key, value in row.items():
            cells[key] = value.value if isinstance(value, Estimate) else value
            if isinstance(value, Estimate):
                more = {f"{key}_low": value.low, f"{key}_high": value.high, f"{key}_p": value.p_value}
                cells |= more
                extras |= more.keys()
        flat.append(cells)
    found = pl.DataFrame(flat, infer_schema_length=None)
    return found.drop(column for column in extras if found[column].dtype == pl.Null)


def csv(table: "pl.DataFrame") -> str:
    """CSV text in which nothing that came from the data can be taken by a spreadsheet for a formula."""
    import polars as pl

    return table.with_columns(pl.col(pl.String).str.replace(r"^(\s*[=+\-@]|[\t\r])", "'$1")).write_csv()
