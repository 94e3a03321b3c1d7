"""A result's main figures as one flat dict, for an experiment tracker."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from cutline.core.estimate import Estimate
from cutline.core.policy import Policy

if TYPE_CHECKING:
    from cutline.result import Evaluation, Monitoring

_LONGEST_NAME = 100  # MLflow takes 250 characters in all


def of_evaluation(result: Evaluation) -> dict[str, float]:
    found: dict[str, Any] = {name: getattr(result, name) for name in ("rows", "events", "event_rate", "feasible")}
    if chosen := result.chosen:
        found["decision"] = _of_policy(chosen.policy) | {"honest_profit": chosen.honest_profit, "gain": chosen.gain}
        if chosen.holdout:
            found["decision"]["holdout"] = _of_policy(chosen.holdout.policy) | {"gain": chosen.holdout.gain}
    gains = {each.challenger: each for each in result.comparisons}
    for name, key in _keys(result.models, taken=[*found, "decision"]).items():
        model = result[name]
        found[key] = own = vars(model.ranking) | (vars(model.calibration) if model.calibration else {})
        if model.policy:
            own |= _of_policy(model.policy)
        if name in gains:
            own |= {"roc_auc_gain": gains[name].roc_auc_gain, "profit_gain": gains[name].profit_gain}
    return dict(_flat(found))


def of_monitoring(result: Monitoring) -> dict[str, float]:
    found: dict[str, Any] = {name: getattr(result, name) for name in ("rows", "events", "alarm")}
    checks = [check for check in result.checks if check.group is None]
    models, names = _keys(result.drift, taken=[*found, "event_rate"]), _keys(check.check for check in checks)
    for check in checks:
        own, name = found.setdefault(models[check.model], {}) if check.model else found, names[check.check]
        own |= {name: check.current, f"{name}_baseline": check.baseline.value, f"{name}_alarm": check.alarm}
    return dict(_flat(found))


def _of_policy(policy: Policy) -> dict[str, Any]:
    counts = {name: getattr(policy, name) for name in ("cutoff", "tp", "fp", "fn", "tn")}
    return {**counts, **policy.metrics, "honest_profit": policy.expected_profit}


def _keys(names: Iterable[str], taken: Iterable[str] = ()) -> dict[str, str]:
    """Each name in letters, digits, `_` and `-`. A tracker may keep a key in a file, so none differ by case alone."""
    found, used = dict[str, str](), set(taken)
    for name in dict.fromkeys(names):
        plain = key = re.sub(r"[^\w-]+", "_", name)[:_LONGEST_NAME] or "_"
        copies = 1
        while key.casefold() in used:
            copies += 1
            key = f"{plain}_{copies}"
        found[name] = key
        used.add(key.casefold())
    return found


def _flat(figures: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, float]]:
    for name, value in figures.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{name}.")
        elif isinstance(value, Estimate):
            yield from _flat({name: value.value, f"{name}_low": value.low, f"{name}_high": value.high}, prefix)
        elif isinstance(value, int | float) and math.isfinite(value):
            yield prefix + name, float(value)
