"""The record of one option."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from cutline.core.estimate import Estimate
from cutline.core.policy import Policy
from cutline.core.rule import GroupRule, Rule

Kind = Literal["given", "cutoff", "expected_value", "by_group", "follow_up", "pass_everyone", "flag_everyone"]
Listed = TypeVar("Listed", bound=Any)
RICHER = ("expected_value", "by_group", "follow_up")
BASELINES = ("pass_everyone", "flag_everyone")


@dataclass(frozen=True)
class GroupCutoff:
    """What a rule by group does in one group."""

    group: str
    cutoff: float | None
    rows: float
    approval_rate: float | None
    bad_rate: float | None


@dataclass(frozen=True)
class Confirmation:
    """What an option did on rows that it was not chosen on, and its paired gain there over the incumbent."""

    policy: Policy
    gain: Estimate


@dataclass(frozen=True, kw_only=True)
class Option:
    """One complete rule that was weighed. Gains are honest, paired, and in profit or else in the metric to maximize.

    Attributes
    ----------
    name : str
        Such as `"pd as given"`, `"pd best cutoff"`, `"pd by expected value"` or `"pass everyone"`.
    model : str or None
        None for a baseline.
    kind : {"given", "cutoff", "expected_value", "by_group", "follow_up", "pass_everyone", "flag_everyone"}
        How it was come by.
    feasible : bool
        Whether it meets the limits on these rows.
    rule : Rule
        What turns a row into a decision.
    policy : Policy
        What it does on these rows. Its profit is apparent, where the rule was tuned on them.
    honest_profit, honest_value : Estimate
        Its profit, and the metric that options are chosen by, less the optimism of any tuning.
    gain : Estimate
        Over the incumbent: the first model at its given cutoff or, without exactly one, at its best.
    gain_over_cutoff : Estimate or None
        For a richer rule, over its own model's best single cutoff.
    gain_over_decision : Estimate or None
        For any other feasible option, over the recommended one. Its interval also allows for luck at the limits.
    money : tuple of float
        For a rule that is more than one cutoff, what its rows in tp, fp, fn and tn earn, rounded. Otherwise empty.
    groups : tuple of GroupCutoff
        For cutoffs by group, each group that has its own.
    holdout : Confirmation or None
        What it did on the holdout rows, if there are any.
    """

    name: str
    model: str | None
    kind: Kind
    feasible: bool
    rule: Rule
    policy: Policy
    honest_profit: Estimate
    honest_value: Estimate
    gain: Estimate
    gain_over_cutoff: Estimate | None = None
    gain_over_decision: Estimate | None = None
    money: tuple[float, ...] = field(default=(), repr=False)
    groups: tuple[GroupCutoff, ...] = field(default=(), repr=False)
    holdout: Confirmation | None = None

    @property
    def one_cutoff(self) -> bool:
        return self.kind in ("given", "cutoff") and not isinstance(self.rule, GroupRule)

    @property
    def is_a_stop(self) -> bool:
        """Whether it splits the rows as some cutoff alone does."""
        return (self.one_cutoff or self.model is None) and self.policy.capacity is None


def counterpart(options: Iterable[Listed], kind: Kind, model: str) -> Listed | None:
    """A model's option of some kind, if it has just one."""
    found = [each for each in options if (each.model, each.kind) == (model, kind)]
    return found[0] if len(found) == 1 else None


def option_name(model: str | None, kind: Kind, detail: str | float | None = None) -> str:
    """`detail` is the column of a rule by group, or the cutoff of one among several that were given."""
    if model is None:
        return kind.replace("_", " ")
    if kind == "given":
        return f"{model} as given" if detail is None else f"{model} at {str(detail).removesuffix('.0')}"
    ways = {"cutoff": "best cutoff", "expected_value": "by expected value", "follow_up": "with follow-up"}
    return f"{model} {ways.get(kind) or f'by {detail}'}"
