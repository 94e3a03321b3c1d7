"""Outcomes and model outputs as a notebook holds them, turned into one array of scores for each model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from cutline.core.errors import InputError
from cutline.core.parsing import quoted
from cutline.data import faults, frames
from cutline.data.column import Coded, Column
from cutline.data.distinct import distinct, label
from cutline.data.outcomes import read_outcomes

_SAMPLE = 1_000
_ROUNDING = 0.011
"""How far from 1 the two probabilities of a row may add up, as they do when written with two decimals."""
_SEVERAL_MODELS = "For several models, pass a dict, as in {'old': p_old, 'new': p_new}, or a data frame."


def with_arrays_read(data: Any, given: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The table, if `data` is one, and the settings with the outcome and each model's scores as plain columns."""
    settings, score = dict(given), given.get("score")
    named = settings.keys() & {"outcome", "maturity", "event_count"}
    if not named:
        if not _is_column(data) or _names_columns(score):
            raise InputError(
                "Name the outcome, as in outcome='bad', or pass two arrays, as in evaluate(y_true, y_score). For cases "
                "that are still running, give maturity."
            )
        if score is None:
            raise InputError("Pass the model's output after the outcomes, as in evaluate(y_true, y_score).")
        data, settings["outcome"] = None, data
    outcome = settings["outcome"] if _is_column(settings.get("outcome")) else None
    if score is None or _names_columns(score) or (outcome is None and _is_text(score)):
        return data, settings
    event = str(given["event"]) if "event" in given else None

    def scores(values: Any, name: str) -> Any:
        if callable(getattr(type(values), "predict", None)):
            raise InputError(f"{quoted(name)} is a model. Pass its output, such as model.predict_proba(X).")
        _check_one_column(values, name)
        if outcome is None or "levels" in given:
            return values
        return _labels_as_flags(values, name, outcome, event, any_kind=not named)

    if (models := _by_model(score)) is not None:
        settings["score"] = {name: scores(values, str(name)) for name, values in models.items()}
    elif (column := scores(score, "score")) is not score:
        own = getattr(score, "name", None)
        is_its_own = own and isinstance(own, str) and own != getattr(outcome, "name", None)
        settings["score"] = {own if is_its_own else "score": column}
    return data, settings


def _is_column(values: Any) -> bool:
    if isinstance(values, str | bytes | Mapping) or frames.engine_of(values):
        return False
    return hasattr(values, "__len__") and getattr(values, "shape", ())[1:] in ((), (1,))


def _names_columns(score: Any) -> bool:
    """Predicted labels are told from names by repeating."""
    return isinstance(score, str) or (_is_text(score) and len(set(score)) == len(score))


def _is_text(values: Any) -> bool:
    return isinstance(values, list | tuple) and bool(values) and all(isinstance(each, str) for each in values)


def _is_frame(values: Any) -> bool:
    return bool(frames.library(values)) and len(getattr(values, "shape", ())) == 2 and values.shape[1] > 1


def _by_model(score: Any) -> Mapping[Any, Any] | None:
    """None where the scores are those of one model."""
    if isinstance(score, Mapping):
        return score
    if not _is_frame(score):
        return None
    names, columns = frames.all_columns(score)
    if _are_class_probabilities(columns):
        return None
    if len(set(names)) < len(names):
        raise InputError("Two columns of the scores have the same name. Give each model its own.")
    return dict(zip(names, columns, strict=True))


def _are_class_probabilities(columns: list[Any]) -> bool:
    """Whether each row's values are shares that add up to 1."""
    first = [np.asarray(column)[:_SAMPLE] for column in columns]
    if not all(each.dtype.kind == "f" for each in first):
        return False
    shares = np.array(first)
    shares = shares[:, ~np.isnan(shares).any(axis=0)]
    return bool(shares.size and shares.min() >= 0 and np.abs(shares.sum(axis=0) - 1).max() <= _ROUNDING)


def _check_one_column(values: Any, name: str) -> None:
    """Which column of `predict_proba` is the event's is known only to the model, so it is never guessed."""
    if _is_frame(values):
        columns = frames.all_columns(values)[1]
    elif (table := _as_table(values)) is not None:
        columns = list(table.T)
    else:
        return
    shape = f"{quoted(name)} has shape {(len(columns[0]), len(columns))}"
    if not _are_class_probabilities(columns):
        raise InputError(f"{shape}, and must be one column. {_SEVERAL_MODELS}")
    if len(columns) > 2:
        raise InputError(
            f"{shape}: the probabilities of {len(columns)} classes, and cutline judges two. Judge one "
            "against the rest, as in evaluate(y_true == model.classes_[0], probabilities[:, 0])."
        )
    raise InputError(
        f"{shape}: the probabilities of both classes. Pass the event's column, such as [:, 1] of predict_proba."
    )


def _as_table(values: Any) -> Any:
    """The values as an array, if they have several columns."""
    if isinstance(values, list | tuple) and values and np.ndim(values[0]) == 1:
        if len({np.shape(row) for row in values}) > 1:
            return None
        if len(values[0]) > max(2, len(values)):
            raise InputError(f"A list of arrays gives the models no names. {_SEVERAL_MODELS}")
        values = np.asarray(values)
    return values if isinstance(values, np.ndarray) and values.ndim == 2 and values.shape[1] > 1 else None


def _labels_as_flags(values: Any, name: str, outcome: Any, event: str | None, *, any_kind: bool) -> Any:
    """Predictions that are spelt like the outcomes, as 1 for the event and 0 for the other label.

    Numbers are taken for labels only with `any_kind`: otherwise a higher one means the event, as in any score.
    """
    if not _is_column(values):
        return values
    predicted = replace(frames.column_of(values, name), title=quoted(name))
    cells = predicted.cells
    numeric = isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf"
    if (numeric and not any_kind) or len(spelt := _first_labels(predicted)) > 2:
        return values
    truth = replace(frames.column_of(outcome, "outcome"), title="The outcome")
    if not spelt or len(truth.cells) != len(cells):
        return values
    if any_kind and spelt <= {"0", "1", "True", "False"} and _holds_scores(truth):
        raise InputError("The outcomes come first and the scores second, as in evaluate(y_true, y_score). Swap them.")
    known = _labels(truth)
    if len(known) > 2 or not (spelt <= known and _labels(predicted) <= known):
        return values
    frames.check_indexes({"outcome": outcome, name: values})
    read_outcomes([truth], event, faults.SETTINGS)  # so that a refusal names the outcome alone
    _, flags = read_outcomes([truth, predicted], event, faults.SETTINGS)
    return flags.events if flags.absent is None else np.where(flags.absent, np.nan, flags.events)


def _first_labels(column: Column) -> set[str]:
    """Those of the first rows, which rule out most scores at no cost."""
    cells = column.cells
    first = replace(cells, codes=cells.codes[:_SAMPLE]) if isinstance(cells, Coded) else cells[:_SAMPLE]
    if isinstance(first, np.ndarray) and first.dtype.kind == "f":
        first = np.unique(first)[:4]
    return _labels(replace(column, cells=first))


def _labels(column: Column) -> set[str]:
    """Those that occur."""
    if not len(column.cells):
        return set()
    coded = distinct(column)
    return {name for value, rows in zip(coded.values, coded.counts(), strict=True) if rows and (name := label(value))}


def _holds_scores(column: Column) -> bool:
    cells = column.cells
    if not (isinstance(cells, np.ndarray) and cells.dtype.kind == "f"):
        return False
    first = cells[:_SAMPLE]
    return np.unique(first[np.modf(first)[0] > 0]).size > 2
