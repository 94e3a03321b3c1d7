"""Readers of settings: each turns what a user gave for the setting `key` into its one checked form."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cutline.core import condition_parser
from cutline.core.capacity import Capacity
from cutline.core.errors import InputError
from cutline.core.limit import Limit
from cutline.core.metric import find_metric
from cutline.core.parsing import assignments, choice, fold, number, printable, quoted, split, unknown
from cutline.core.payoff import Payoff
from cutline.core.rating import Rating
from cutline.core.rows import MISSING_GROUP

MAX_LISTED = 500  # cutoffs or levels for a model, limits, grade edges and `by` columns
Levels = Mapping[str, tuple[str, ...]]
_LONGEST_REASON = 300


@dataclass(frozen=True)
class FollowUp:
    """A second test for the cases between two cutoffs, with its accuracy as measured on such cases."""

    cost: float
    sensitivity: float
    specificity: float
    capacity: float | None = None


def columns(value: Any, key: str, arrays: dict[str, ArrayLike], several: bool) -> tuple[str, ...]:
    """The names of the columns that a setting stands for; its arrays are named and put among `arrays`."""
    if isinstance(value, str):
        return (value,)
    texts = isinstance(value, list | tuple) and all(isinstance(v, str) for v in value)
    # A list of text names columns. Group labels are told from names by repeating, and an empty score is data.
    if texts and ((key == "by" and len(set(value)) == len(value)) or (key == "score" and value)):
        if key == "by" and len(value) > MAX_LISTED:
            raise InputError(f"by takes at most {MAX_LISTED} columns, not {len(value):,}.")
        return _each_once(value, key)
    if isinstance(value, int | float):
        raise InputError(f"{key} takes a column's name or an array, not {quoted(value)}.")
    if not (several and isinstance(value, Mapping)):
        own = getattr(value, "name", None)
        value = {own if own and isinstance(own, str) and own not in arrays else key: value}
    for name, array in value.items():
        if isinstance(array, str) or str(name) in arrays:
            raise InputError(f"In {key}, {quoted(name)} must be a name used once, with an array for its value.")
        arrays[str(name)] = array
    return tuple(map(str, value))


def many_columns(value: Any, key: str, arrays: dict[str, ArrayLike]) -> tuple[str, ...]:
    """As `columns`, for a setting that also takes a table or a matrix of its own, and whose names may be patterns."""
    if type(value).__name__ == "Index":  # the columns of a pandas frame
        value = value.tolist()
    if isinstance(value, list | tuple) and all(isinstance(name, str) for name in value):
        return tuple(filter(None, _each_once(value, key)))
    if len(getattr(value, "shape", ())) == 2:
        if isinstance(value, np.ndarray):
            value = {f"{key}_{at + 1}": value[:, at] for at in range(value.shape[1])}
        elif hasattr(value, "columns"):
            value = {name: value[name] for name in getattr(value, "column_names", value.columns)}
    if not isinstance(value, Mapping):
        return tuple(filter(None, columns(value, key, arrays, several=True)))
    new = {name: array for name, array in value.items() if not _is_same(array, arrays.get(str(name)))}
    columns(new, key, arrays, several=True)
    return tuple(map(str, value))


def _each_once(names: Sequence[str], key: str) -> tuple[str, ...]:
    if len(set(map(fold, names))) < len(names):
        raise InputError(f"The same column is given twice for {key}. Name each once.")
    return tuple(names)


def _is_same(array: Any, other: Any) -> bool:
    return array is other or (type(array) is type(other) and hasattr(array, "equals") and array.equals(other))


def _listed(value: Any, key: str) -> tuple[Any, ...]:
    items = tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
    if len(items) > MAX_LISTED:
        raise InputError(f"{key} takes at most {MAX_LISTED} values, not {len(items):,}.")
    return items


def _items(value: Any, key: str) -> tuple[Any, ...]:
    """A list whose text items may themselves be lists typed with commas."""
    items = [part for v in _listed(value, key) for part in (split(v) if isinstance(v, str) else [v])]
    return _listed(items, key)


def _model(name: object, models: tuple[str, ...]) -> str:
    for model in sorted(models, key=lambda model: model != name):
        if fold(model) == fold(str(name)):
            return model
    raise unknown("score", name, models)


def _named(text: str, levels: Levels) -> tuple[str, str]:
    """The name, if any, and the value of `name=value`. A level such as `>=90 days` has an equals sign of its own."""
    for level in (level for own in levels.values() for level in own if "=" in level):
        if text == level or text.endswith(f"={level}"):
            return text.removesuffix(level).removesuffix("="), level
    name, _, value = text.rpartition("=")
    return name, value


def _by_model(value: Any, key: str, models: tuple[str, ...], levels: Levels) -> dict[str, list[Any]]:
    """Values by model, from one value or a list for all, a mapping, or text such as `old=0.1`."""
    found: dict[str, list[Any]] = {}
    if isinstance(value, Mapping):
        pairs = [(name, v) for name, given in value.items() for v in _listed(given, key)]
    else:
        pairs = [_named(v, levels) if isinstance(v, str) else ("", v) for v in _listed(value, key)]
    for name, item in pairs:
        for model in (_model(name, models),) if name != "" else models:
            found.setdefault(model, []).append(item)
    return {model: found[model] for model in models if model in found}


def levels(value: Any, key: str, models: tuple[str, ...], _: Levels) -> dict[str, tuple[str, ...]]:
    """Each rating's labels, from a list or typed text for all the models, a mapping, or text such as `risk=A,B`."""
    items = _listed(value, key)
    named = [str(item).partition("=") for item in items]
    if items and all(equals and fold(name) in map(fold, models) for name, equals, typed in named):
        value = {name: typed for name, equals, typed in named}
    elif not isinstance(value, Mapping):
        value = dict.fromkeys(models, items) if items else {}
    found = {}
    for name, given in value.items():
        own = _listed(given, key)
        labels = tuple(str(item).strip() for item in (_items(own, key) if len(own) == 1 else own))
        if len(set(map(fold, labels))) < max(len(labels), 2):
            raise InputError(f"{key} takes two or more labels, each once and the safest first, as in Low,Medium,High.")
        found[_model(name, models)] = labels
    return found


def _cutoff(value: Any, model: str, levels: Levels) -> float:
    return Rating(levels[model]).cutoff_at(value, model) if model in levels else number(value, "A cutoff")


def cutoffs(value: Any, key: str, models: tuple[str, ...], levels: Levels) -> dict[str, tuple[float, ...]]:
    given = _by_model(value, "cutoff", models, levels)
    return {model: tuple(_cutoff(cutoff, model, levels) for cutoff in own) for model, own in given.items()}


def apart_by_group(value: Any, models: tuple[str, ...], levels: Levels) -> tuple[Any, dict[str, dict[str, float]]]:
    """The cutoffs for whole models, as they came, and those for groups: `{"pd": {"card": 0.2}}` or `pd:card=0.2`."""
    whole: Any
    if isinstance(value, Mapping):
        whole = {name: own for name, own in value.items() if not isinstance(own, Mapping)}
        found = [(name, *pair) for name, own in value.items() if name not in whole for pair in own.items()]
    else:
        whole, found, names = [], [], set(map(fold, models))
        for item in _listed(value, "cutoff"):
            name, cutoff = _named(item, levels) if isinstance(item, str) else ("", item)
            if ":" in name and fold(name) not in names:
                found.append((*name.split(":", 1), cutoff))
            else:
                whole.append(item)
    by_group: dict[str, dict[str, float]] = {}
    for name, group, cutoff in _listed(found, "cutoff"):
        model = _model(name, models)
        own, label = by_group.setdefault(model, {}), _group_label(group)
        if fold(label) in map(fold, own):
            raise InputError(f"The group {quoted(label)} is given two cutoffs. Keep one.")
        own[label] = _cutoff(cutoff, model, levels)
    return whole, by_group


def _group_label(group: object) -> str:
    if group is None:
        return MISSING_GROUP
    return group.strip() if isinstance(group, str) else str(group).removesuffix(".0")


def _codes(value: Any, models: tuple[str, ...], levels: Levels) -> dict[str, list[Any]]:
    """The `no_score` values of each model that has been given any, or `none`."""
    if isinstance(value, Mapping):  # as a baseline holds them, where "none" is an empty list
        value = {name: _listed(codes, "no_score") or "none" for name, codes in value.items()}
    return {
        model: [code for code in _items(codes, "no_score") if fold(str(code)) != "none"]
        for model, codes in _by_model(value, "no_score", models, levels).items()
    }


def no_score(value: Any, key: str, models: tuple[str, ...], levels: Levels) -> dict[str, tuple[float, ...]]:
    given = {model: codes for model, codes in _codes(value, models, levels).items() if model not in levels}
    return {model: tuple(number(code, "A no_score value") for code in codes) for model, codes in given.items()}


def unrated(value: Any, models: tuple[str, ...], levels: Levels) -> dict[str, tuple[str, ...]]:
    """The part of `no_score` that is for ratings, and so is labels."""
    return {model: tuple(map(str, own)) for model, own in _codes(value, models, levels).items() if model in levels}


def within(low: float, high: float, ends: str = "()") -> Callable[[Any, str], float]:
    def read(value: Any, key: str) -> float:
        found = number(value, key)
        if not (low < found < high or (found == low and "[" in ends) or (found == high and "]" in ends)):
            hint = f" Did you mean {found:g}%?" if high == 1 < found <= 100 else ""
            span = f"between {low:g} and {high:g}" if high < np.inf else f"above {low:g}"
            raise InputError(f"{key} must be {span}, not {found:g}.{hint}")
        return found

    return read


def one_of(*choices: str) -> Callable[[Any, str], str]:
    return lambda value, key: choice(f"{key} option", value, choices)


def follow_up(value: Any, key: str) -> FollowUp:
    share, amount = within(0, 1, "[]"), within(0, 1e50, "[]")
    readers = {"cost": amount, "sensitivity": share, "specificity": share, "capacity": amount}
    if not isinstance(value, Mapping):
        value = vars(value) if isinstance(value, FollowUp) else assignments(str(value), "follow-up", readers)
    given = {choice("follow-up entry", k, readers): v for k, v in value.items() if v is not None}
    if absent := [name for name in ("cost", "sensitivity", "specificity") if name not in given]:
        raise InputError(f"The follow-up also needs its {' and '.join(absent)}.")
    if "%" in str(given.get("capacity")):
        raise InputError("The follow-up's capacity is a number of cases, not a share.")
    return FollowUp(**{name: readers[name](v, f"The follow-up's {name}") for name, v in given.items()})


def limits(value: Any, key: str) -> tuple[str, ...]:
    """Limits may be typed with commas between them, but a comma before a digit belongs to a number."""
    texts = [part for item in _listed(value, key) for part in re.split(r";|,(?!\d)", str(item)) if part.strip()]
    return tuple(str(Capacity.parse(text) or Limit.parse(text.strip())) for text in _listed(texts, key))


def metric_name(value: Any, key: str) -> str:
    return find_metric(str(value)).name


def seed(value: Any, key: str) -> int:
    if not str(value).isdecimal() or len(str(value)) > 30:
        raise InputError(f"seed must be a whole number from 0 up, not {quoted(value)}.")
    return int(value)


def encoding(value: Any, key: str) -> str:
    """Windows calls a code page by its bare number."""
    name = re.sub(r"^(?=[0-9]+$)", "cp", str(value).strip())
    try:
        b"a".decode(name.encode("ascii").decode(), "replace")
    except (LookupError, ValueError):
        raise InputError(
            f"There is no encoding {quoted(value)}. Name one such as utf-8, windows-1250, cp850 or shift-jis."
        ) from None
    return name


def decimal_mark(value: Any, key: str) -> str:
    marks = {".": ".", ",": ",", "point": ".", "comma": ","}
    return marks[choice("decimal mark", value, marks)]


def text(value: Any, key: str) -> str:
    return str(value)


def short_label(value: Any, key: str) -> str:
    if not (isinstance(value, str) and 0 < len(value.strip()) <= 12 and value.isprintable()):
        raise InputError(f"{key} is a label of up to 12 characters, such as EUR or USD 000, not {quoted(value)}.")
    return value.strip()


def row_condition(value: Any, key: str) -> str | None:
    if not isinstance(value, str):
        raise InputError(f"{key} takes a condition as text, such as \"status != 'open'\", not {type(value).__name__}.")
    if fold(value) == "none":
        return None
    condition_parser.parse(value)
    return value.strip()


def payoff(value: Any, key: str) -> Payoff:
    return Payoff.parse(value)


def grade_edges(value: Any, key: str) -> tuple[float, ...]:
    return tuple(sorted({number(edge, "A grade edge") for edge in _items(value, key)}))


def grade_order(value: Any, key: str) -> tuple[str, ...]:
    labels = tuple(str(item).strip() for item in _items(value, key))
    if len(set(map(fold, labels))) < len(labels):
        raise InputError(f"{key} names a grade twice. List each once, the safest first.")
    return labels


def references(value: Any, key: str) -> tuple[str, ...]:
    if isinstance(value, Mapping):
        return tuple(f"{column}={group}" for column, group in value.items())
    return tuple(map(str, _listed(value, key)))


def reasons(value: Any, key: str) -> dict[str, tuple[str, ...]]:
    """The columns under each wording, from a mapping or from text such as `Late payments=late,arrears`."""
    if isinstance(value, Mapping):
        pairs = list(value.items())
    else:
        pairs = [str(item).rpartition("=")[::2] for item in _listed(value, key)]
    found: dict[str, tuple[str, ...]] = {}
    for wording, given in pairs:
        words, names = str(wording).strip(), _listed(given, key)
        if not (words and names and all(isinstance(name, str) for name in names)):
            raise InputError(f'{key} takes each wording with the names of its columns, as in "Late payments=late".')
        if printable(words) != words or len(words) > _LONGEST_REASON:
            raise InputError(f"The reason {quoted(words)} must be one line of at most {_LONGEST_REASON} characters.")
        found[words] = (*found.get(words, ()), *names)
    return found


def some_models(value: Any, key: str, models: tuple[str, ...], levels: Levels) -> tuple[str, ...]:
    """The models that are named. True stands for all of them, and False for none."""
    if isinstance(value, bool | np.bool_):
        value = models if value else ()
    named = tuple(dict.fromkeys(_model(name, models) for name in _listed(value, key)))
    if rated := [name for name in named if name in levels]:
        raise InputError(f"The levels of {quoted(rated[0])} run from the safest, so leave it out of {key}.")
    return named
