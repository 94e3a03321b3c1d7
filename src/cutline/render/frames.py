"""Tables as Polars data frames and as CSV."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from cutline.core.errors import InputError
from cutline.core.estimate import Estimate
from cutline.core.parsing import FORMULA_START
from cutline.core.settings import Settings
from cutline.data.runtime import need_threads
from cutline.render.section import Curve, Row, Table

if TYPE_CHECKING:
    import polars as pl


def frame(table: Table | Curve, result: Any, model: str | None) -> "pl.DataFrame":
    """The whole table, or one model's rows."""
    import polars as pl

    need_threads()
    if isinstance(table, Table):
        rows = list(table.rows(result))
        if table.needs and not rows:
            raise InputError(f"This result has no table {table.name}. It needs {table.needs}.")
        scores = ["cutoff", *(key for key, column in table.columns.items() if column.is_score)]
        return _with_levels(_of_rows(rows, model), scores, result.settings)
    parts = []
    for name in result.settings.score if model is None else [model]:
        columns = table.columns(result, name)
        finite = (pl.when(pl.col(column).is_finite()).then(column) for column in columns)
        parts.append(pl.DataFrame(columns).select(pl.lit(name).alias("model"), *finite))
    return _with_levels(pl.concat(parts), ["cutoff"], result.settings)


def _with_levels(table: "pl.DataFrame", scores: Iterable[str], settings: Settings) -> "pl.DataFrame":
    """A rating's scores are positions. Each column of them is followed by one of their labels."""
    import polars as pl

    ratings = settings.ratings
    for key in [key for key in table.columns if ratings and key in scores and "model" in table.columns]:
        levels = [
            ratings[model].level_at(score) if model in ratings and score is not None else None
            for model, score in zip(table["model"], table[key], strict=True)
        ]
        table.insert_column(table.columns.index(key) + 1, pl.Series(f"{key}_level", levels, pl.String))
    return table


def _of_rows(rows: Iterable[Row], model: str | None) -> "pl.DataFrame":
    """The rows, with each estimate as its value and, where there are any, `_low`, `_high` and `_p` columns."""
    import polars as pl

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

    return table.with_columns(pl.col(pl.String).str.replace(FORMULA_START, "'$1")).write_csv()
