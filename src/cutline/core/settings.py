"""One settings object for the keywords, the flags, the TOML file and the saved result."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cutline.core.errors import InputError
from cutline.core.limit import Limit
from cutline.core.metric import PROFIT, Metric, find_metric
from cutline.core.parsing import assignments, choice, fold, keyword, number, quoted, split, unknown
from cutline.core.payoff import PRESETS, Payoff

_COLUMNS = ("outcome", "count", "weight", "grade", "date", "score", "by")
MAX_MODELS = 100
MAX_LISTED = 500  # cutoffs for a model, limits, grade edges and `by` columns


@dataclass(frozen=True)
class FollowUp:
    """A second test for the cases between two cutoffs, with its accuracy as measured on such cases."""

    cost: float
    sensitivity: float
    specificity: float
    capacity: float | None = None


@dataclass(frozen=True)
class Settings:
    """What to evaluate and how. Columns go by name, arrays included; `Settings.read` checks users' values."""

    outcome: str = "outcome"
    score: tuple[str, ...] = ()
    event: str | None = None
    higher_is_safer: tuple[str, ...] = ()
    payoff: Payoff | None = None
    cutoff: Mapping[str, tuple[float | None, ...]] = field(default_factory=dict)
    maximize: str | None = None
    limits: tuple[str, ...] = ()
    count: str | None = None
    weight: str | None = None
    prevalence: float | None = None
    grade: str | None = None
    grade_edges: tuple[float, ...] = ()
    correlation: float | None = None
    lgd: float | None = None
    follow_up: FollowUp | None = None
    test_harm: float = 0.0
    by: tuple[str, ...] = ()
    reference: tuple[str, ...] = ()
    date: str | None = None
    period: str | None = None
    date_order: str | None = None
    missing: str = "refuse"
    no_score: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    """For each model, the values that stand for a missing score. One that is not here has none declared."""
    encoding: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    job: str | None = None
    beta: float = 2.0
    max_fpr: float = 0.1
    confidence: float = 0.95
    seed: int = 0

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> tuple["Settings", dict[str, ArrayLike]]:
        """Check settings as users give them. Also returns the arrays among them, under their new names."""
        names = [f.name for f in fields(cls)]
        typed = {"limits" if keyword(k) == "limit" else k: v for k, v in given.items() if v is not None}
        values = {choice("setting", key, names): value for key, value in typed.items()}
        arrays: dict[str, ArrayLike] = {}
        if "score" not in values:
            raise InputError("Name the score to judge, as in --score pd or score='pd'.")
        for key in _COLUMNS:
            if key in values:
                found = _columns(key, values[key], arrays)
                if key not in ("score", "by") and len(found) != 1:
                    raise InputError(f"{key} takes one column, not {len(found)}.")
                values[key] = found if key in ("score", "by") else found[0]
        models = values["score"]
        if not 1 <= len(models) <= MAX_MODELS:
            raise InputError(f"Give between 1 and {MAX_MODELS} scores, not {len(models):,}.")
        values |= {key: read(values[key], key) for key, read in _READERS.items() if key in values}
        safer = values.get("higher_is_safer", False)
        safer = models * bool(safer) if isinstance(safer, bool | np.bool_) else _listed(safer, "higher_is_safer")
        values["higher_is_safer"] = tuple(dict.fromkeys(_model(name, models) for name in safer))
        values["cutoff"] = _cutoffs(values.get("cutoff", ()), models)
        values["no_score"] = _no_score(values.get("no_score", ()), models)
        settings = cls(**values)
        settings._check()
        if clash := arrays.keys() & set(_COLUMNS) & set(settings.payoff.columns if settings.payoff else ()):
            raise InputError(
                f"The payoff uses a column called {min(clash)}, and an array was given for that setting. "
                "Put both in the table, under different names."
            )
        return settings, arrays | dict(settings.payoff.arrays if settings.payoff else {})

    def _check(self) -> None:
        needs_money = [m.name for m in (self.objective, *(limit.metric for limit in self.bounds)) if m is PROFIT]
        if self.payoff is None and (needs_money or self.follow_up):
            what = "Profit" if needs_money else "A follow-up test"
            raise InputError(f"{what} needs a payoff, such as fn=-50,tn=5.")
        if self.limits and self.objective is None and not self.cutoff:
            raise InputError("Limits need something to choose by: give a payoff, or a metric to maximize.")
        if self.outcome in self.score:
            raise InputError(f"{quoted(self.outcome)} is given as both the outcome and a score.")
        if self.grade and self.grade_edges:
            raise InputError("Give a grade column or grade edges, not both.")
        if self.reference and not (self.by or self.date):
            raise InputError("reference names a group or a period, so it needs by or date.")
        if self.date in self.by:
            raise InputError(f"{quoted(self.date)} is given for both by and date. date alone splits by period.")
        if self.period and not self.date:
            raise InputError("period needs a date column.")

    def __getstate__(self) -> dict[str, Any]:
        """The fields alone: the metric records behind the cached properties cannot be pickled."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @property
    def level(self) -> str:
        """The confidence as a sentence gives it."""
        return f"{100 * self.confidence:.10g}%"

    @cached_property
    def bounds(self) -> tuple[Limit, ...]:
        return tuple(Limit.parse(text, self.beta) for text in self.limits)

    @cached_property
    def objective(self) -> Metric | None:
        """What the best cutoff is best at."""
        return find_metric(self.maximize, self.beta) if self.maximize else PROFIT if self.payoff else None


def _columns(key: str, value: Any, arrays: dict[str, ArrayLike]) -> tuple[str, ...]:
    """The names of the columns that a setting stands for; its arrays are named and put among `arrays`."""
    several = key in ("score", "by")
    if isinstance(value, str):
        return (value,)
    texts = isinstance(value, list | tuple) and all(isinstance(v, str) for v in value)
    # A list of text names columns. Group labels are told from names by repeating, and an empty score is data.
    if texts and ((key == "by" and len(set(value)) == len(value) <= MAX_LISTED) or (key == "score" and value)):
        if len({fold(v) for v in value}) < len(value):
            raise InputError(f"The same column is given twice for {key}. Name each once.")
        return tuple(value)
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


def _by_model(value: Any, key: str, models: tuple[str, ...]) -> dict[str, list[Any]]:
    """Values by model, from one value or a list for all, a mapping, or text such as `old=0.1`."""
    found: dict[str, list[Any]] = {}
    if isinstance(value, Mapping):
        pairs = [(name, v) for name, given in value.items() for v in _listed(given, key)]
    else:
        pairs = [v.rpartition("=")[::2] if isinstance(v, str) else ("", v) for v in _listed(value, key)]
    for name, item in pairs:
        for model in (_model(name, models),) if name != "" else models:
            found.setdefault(model, []).append(item)
    return {model: found[model] for model in models if model in found}


def _cutoffs(value: Any, models: tuple[str, ...]) -> dict[str, tuple[float, ...]]:
    given = _by_model(value, "cutoff", models)
    return {model: tuple(number(cutoff, "A cutoff") for cutoff in cutoffs) for model, cutoffs in given.items()}


def _no_score(value: Any, models: tuple[str, ...]) -> dict[str, tuple[float, ...]]:
    """The codes of each model that has been given any, or `none`."""
    if isinstance(value, Mapping):  # as a baseline holds them, where "none" is an empty list
        value = {name: _listed(codes, "no_score") or "none" for name, codes in value.items()}
    return {
        model: tuple(
            number(code, "A no_score value") for code in _items(codes, "no_score") if fold(str(code)) != "none"
        )
        for model, codes in _by_model(value, "no_score", models).items()
    }


def within(low: float, high: float, ends: str = "()") -> Callable[[Any, str], float]:
    def read(value: Any, key: str) -> float:
        found = number(value, key)
        if not (low < found < high or (found == low and "[" in ends) or (found == high and "]" in ends)):
            hint = f" Did you mean {found:g}%?" if high == 1 < found <= 100 else ""
            span = f"between {low:g} and {high:g}" if high < np.inf else f"above {low:g}"
            raise InputError(f"{key} must be {span}, not {found:g}.{hint}")
        return found

    return read


def _one_of(*choices: str) -> Callable[[Any, str], str]:
    return lambda value, key: choice(f"{key} option", value, choices)


def _follow_up(value: Any, key: str) -> FollowUp:
    share, amount = within(0, 1, "[]"), within(0, np.inf, "[)")
    readers = {"cost": amount, "sensitivity": share, "specificity": share, "capacity": amount}
    if not isinstance(value, Mapping):
        value = vars(value) if isinstance(value, FollowUp) else assignments(str(value), "follow-up", readers)
    given = {choice("follow-up entry", k, readers): v for k, v in value.items() if v is not None}
    if absent := [name for name in list(readers)[:3] if name not in given]:
        raise InputError(f"The follow-up also needs its {' and '.join(absent)}.")
    if "%" in str(given.get("capacity")):
        raise InputError("The follow-up's capacity is a number of cases, not a share.")
    return FollowUp(**{name: readers[name](v, f"The follow-up's {name}") for name, v in given.items()})


def _limits(value: Any, key: str) -> tuple[str, ...]:
    """Limits may be typed with commas between them, but a comma before a digit belongs to a number."""
    texts = [part for item in _listed(value, key) for part in re.split(r";|,(?!\d)", str(item)) if part.strip()]
    return tuple(str(Limit.parse(text.strip())) for text in _listed(texts, key))


def _maximize(value: Any, key: str) -> str:
    return find_metric(str(value)).name


def _seed(value: Any, key: str) -> int:
    if not str(value).isdecimal() or len(str(value)) > 30:
        raise InputError(f"seed must be a whole number from 0 up, not {quoted(value)}.")
    return int(value)


def _encoding(value: Any, key: str) -> str:
    """Windows calls a code page by its bare number."""
    name = re.sub(r"^(?=[0-9]+$)", "cp", str(value).strip())
    try:
        b"a".decode(name, "replace")
    except (LookupError, ValueError):
        raise InputError(
            f"There is no encoding {quoted(value)}. Name one such as utf-8, windows-1250, cp850 or shift-jis."
        ) from None
    return name


def _decimal(value: Any, key: str) -> str:
    marks = {".": ".", ",": ",", "point": ".", "comma": ","}
    return marks[choice("decimal mark", value, marks)]


_READERS: dict[str, Callable[[Any, str], Any]] = {
    "event": lambda value, key: str(value),
    "payoff": lambda value, key: Payoff.parse(value),
    "maximize": _maximize,
    "limits": _limits,
    "prevalence": within(0, 1),
    "grade_edges": lambda value, key: tuple(sorted({number(v, "A grade edge") for v in _items(value, key)})),
    "correlation": within(0, 1, "[)"),
    "lgd": within(0, 1, "(]"),
    "follow_up": _follow_up,
    "test_harm": within(0, 1, "[)"),
    "reference": lambda value, key: tuple(
        [f"{k}={v}" for k, v in value.items()] if isinstance(value, Mapping) else map(str, _listed(value, key))
    ),
    "period": _one_of("month", "quarter", "year"),
    "date_order": _one_of("dmy", "mdy", "ymd"),
    "missing": _one_of("refuse", "drop"),
    "encoding": _encoding,
    "sheet": lambda value, key: str(value),
    "decimal": _decimal,
    "job": _one_of(*PRESETS),
    "beta": within(0, 1000),
    "max_fpr": within(0, 1, "(]"),
    "confidence": within(0, 1),
    "seed": _seed,
}
