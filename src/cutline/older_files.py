"""Giving a result from an older file the cutoff metrics and the options that were added since it was saved."""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from cutline.analyses.options.restoring import with_options
from cutline.core.cell_sampling import CellSampling
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.metric import BY_AMOUNT, catalogue
from cutline.core.policy import Policy
from cutline.core.settings import Settings
from cutline.core.valuation import Valuation
from cutline.result import Evaluation, Monitoring

T = TypeVar("T")


def completed(result: T) -> T:
    """The result, with every metric of the catalogue in each of its policies."""
    if not isinstance(result, Evaluation | Monitoring):
        return result
    settings = result.settings
    found: Any = _with_policies(result, lambda policy: _completed(policy, settings))
    if isinstance(result, Evaluation) and result.scored and not result.options:
        found = with_options(found)
    return found


def _completed(policy: Policy, settings: Settings) -> Policy:
    if policy.sampling is None:
        policy = replace(policy, sampling=_sampling(policy, settings))
    names = [metric.name for metric in (*catalogue(), *BY_AMOUNT)]
    if policy.metrics.keys() >= set(names):
        return policy
    return replace(policy, metrics={**{name: policy.metric(name) for name in names}, **policy.metrics})


def _sampling(policy: Policy, settings: Settings) -> CellSampling:
    """The counts tell how they vary only if they count rows of equal weight."""
    if settings.weight or settings.prevalence:
        return CellSampling(settings.confidence, settings.beta)
    tables = ConfusionMatrix.stacked([ConfusionMatrix.of(policy.cells, Valuation())])
    return CellSampling.of(tables, settings.confidence, settings.beta)[0]


def _with_policies(value: Any, change: Callable[[Policy], Policy]) -> Any:
    """A record with `change` made to each policy, wherever in it that lies."""
    if isinstance(value, Policy):
        return change(value)
    if isinstance(value, tuple):
        return tuple(_with_policies(item, change) for item in value)
    if isinstance(value, Mapping):
        return {key: _with_policies(item, change) for key, item in value.items()}
    if not is_dataclass(value) or isinstance(value, type):
        return value
    return replace(value, **{each.name: _with_policies(getattr(value, each.name), change) for each in fields(value)})
