"""Each flagged case's reasons, the most adverse first, from its own row and the saved reference values alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import or_
from typing import Any, cast

from cutline.analyses.reasons.additivity import misses, new_slack, total
from cutline.analyses.reasons.records import MOST_REASONS, Reasons
from cutline.core.deciding import Columns, Conditions, capacity_of, conditions
from cutline.core.extras import Extra, Problem, Worded
from cutline.core.parsing import quoted
from cutline.core.rule import CutoffRule, ExpectedValueRule, FollowUpRule, GroupRule
from cutline.core.workspace import Workspace

Scored = CutoffRule | ExpectedValueRule | GroupRule | FollowUpRule
_DECISIVE = 1e200


@dataclass(frozen=True)
class ReasonColumns(Extra):
    saved: Reasons
    rule: Scored

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"reason_{place + 1}" for place in range(MOST_REASONS))

    @property
    def numbers(self) -> tuple[str, ...]:
        return tuple(self.saved.reference)

    @property
    def amounts(self) -> tuple[str, ...]:
        return ()

    @cached_property
    def columns_by_reason(self) -> dict[str, list[str]]:
        """Every reason that the rule can give, in the order that settles ties."""
        found: dict[str, list[str]] = {}
        for name in dict.fromkeys([*self.numbers, *self.rule.columns[1:]]):
            found.setdefault(self.saved.wording.get(name, name), []).append(name)
        return found

    def values(self, columns: Workspace, decision: Conditions) -> list[Worded]:
        return [Worded(list(self.columns_by_reason), each) for each in self.positions(columns, decision)]

    def positions(self, columns: Workspace, decision: Conditions) -> list[Any]:
        """Those of each row's reasons among `columns_by_reason`."""
        least = self.saved.additivity.noise
        among = decision.decided & decision.flagged & _is_finite(total(columns, self.numbers))
        first, *others = columns.leading(self._adversity(columns, decision, least), MOST_REASONS, least, among)
        if self.saved.safest:
            lacking = among & _is_not(columns, first >= 0)
            gaps = (self._gap(columns, names, self.saved.safest) for names in self.columns_by_reason.values())
            first = columns.where(lacking, columns.leading(gaps, 1, least, lacking)[0], first)
        return [first, *others]

    def problems(self, columns: Workspace, decision: Conditions) -> list[Problem]:
        added, flagged = total(columns, self.numbers), decision.decided & decision.flagged
        off = flagged & _is_finite(added) & misses(columns, added, self.saved.model, self.saved.additivity)
        refusal = (
            f"the contributions do not add up to {quoted(self.saved.model)} as they did when the rule was chosen, so "
            "its reasons would be wrong. Give those of the same model or, if that has changed, evaluate it again. To "
            "do without reasons, set decision_only=True (--decision-only)."
        )
        return [
            Problem(off, refusal, refused=True),
            Problem(
                flagged & _is_not(columns, _is_finite(added)), "a contribution is missing, so the flag has no reasons."
            ),
        ]

    def _adversity(self, columns: Workspace, decision: Conditions, least: float) -> Iterator[Any]:
        """For each reason, how far it counts against each row."""
        capacity = capacity_of(self.rule)
        for names in self.columns_by_reason.values():
            gap = self._gap(columns, names, self.saved.reference)
            if capacity and capacity.date in names and self._floor is not None:  # it says least of the case itself
                gap = columns.where((decision.priority <= self._floor) & (gap <= least), 2 * least, gap)
            if decisive := list(self._would_pass(columns, decision, names)):
                gap = columns.where(reduce(or_, decisive), _DECISIVE, gap)
            yield gap

    def _gap(self, columns: Workspace, names: Sequence[str], reference: Mapping[str, float]) -> Any:
        """How much more risk the contributions among these columns add than their reference values do."""
        own = [name for name in names if name in reference]
        if not own:
            return columns.number(self.saved.model) * 0.0
        gap = total(columns, own) - sum(reference[name] for name in own)
        if set(own) <= set(self.saved.constants):  # a base value that is rounded otherwise is no reason
            gap = columns.where(gap**2 > new_slack(self.saved.additivity) ** 2, gap, 0.0)
        return gap * -1.0 if self.rule.direction.safer else gap

    def _would_pass(self, columns: Workspace, decision: Conditions, names: Sequence[str]) -> Iterator[Any]:
        """The rows that would pass with the same score, were these columns at their reference values."""
        rule, scale = self.rule, self.rule.scale
        assert scale is not None
        if isinstance(rule, GroupRule) and rule.by in names:
            mildest = max([*rule.cutoffs.values(), rule.otherwise], key=rule.direction.threshold)
            yield ~conditions(CutoffRule(rule.score, rule.direction, mildest), scale, columns).flagged
        means = {name: mean for name, mean in self.saved.amounts.items() if name in names}
        if isinstance(rule, ExpectedValueRule) and means:
            usual = conditions(rule, scale, cast(Columns, _WithConstants(columns, means)))
            yield ~usual.flagged
            if self._floor is not None:
                yield (usual.priority <= self._floor) & (decision.priority > self._floor)

    @property
    def _floor(self) -> float | None:
        return self.saved.floors.get(self.rule.kind) if capacity_of(self.rule) else None


def reason_columns(saved: Reasons, rule: Scored) -> ReasonColumns:
    return ReasonColumns(saved, replace(rule, extras=()))


def _is_finite(value: Any) -> Any:
    """Missing where the value is, on an engine."""
    return (value >= -_DECISIVE) & (value <= _DECISIVE)


def _is_not(columns: Columns, condition: Any) -> Any:
    """Where it is false or missing."""
    return columns.where(condition, 1.0, 0.0) == 0


@dataclass(frozen=True)
class _WithConstants:
    """A table's columns, some of them with one value on every row."""

    columns: Columns
    constants: Mapping[str, float]

    def number(self, name: str) -> Any:
        own = self.columns.number(name)
        return own * 0.0 + self.constants[name] if name in self.constants else own

    def __getattr__(self, name: str) -> Any:
        return getattr(self.columns, name)
