"""Rules: saved values that turn a row into a decision.

Whatever takes a rule takes any of them. Each is written once, with `+ - * / **`, comparisons, `&`, `|`, `clip` and
`log`, so the same code serves arrays, an engine's expressions and anything else that has those. Its inputs are:

- `risks`: for each model its score, negated if higher is safer (`ScoreDirection.risk`);
- `money`: a value for each key of `Valuation.of(payoff).columns`, for any `exposure` and, under a capacity, the
  floor of each row's period under the rule's `queue`;
- `groups`: a `GroupLookup`, which only cutoffs by group use.

A threshold may be infinite. `columns` names the user's columns that a rule needs at the time of the decision.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from cutline.core import expression
from cutline.core.base_rule import BaseRule
from cutline.core.capacity import Capacity
from cutline.core.direction import ScoreDirection
from cutline.core.parsing import fold
from cutline.core.payoff import Payoff
from cutline.core.risk_curve import RiskCurve, position_of
from cutline.core.valuation import Valuation, loan_term, value

NamedColumns = Mapping[Any, Any]
GroupLookup = Callable[[Mapping[str, float], float], Any]
"""Given a number for each of some groups and one for any other group, the number of each row.

Labels match as `parsing.fold` spells them, and a row without one is in the group `MISSING_GROUP`.
"""
Where = Callable[[Any, Any, Any], Any]
"""As `numpy.where`."""

OUTRIGHT = 1e150
"""The rank of a row that is flagged whatever its priority. Its negative is that of a row which never is."""
_TINY = 1e-60  # keeps a divisor from being 0


def by_label(labels: Sequence[str], numbers: Mapping[str, float], otherwise: float) -> list[float]:
    """What a `GroupLookup` gives to the rows with each of these labels."""
    known = {fold(label): number for label, number in numbers.items()}
    return [known.get(fold(label), otherwise) for label in labels]


@dataclass(frozen=True)
class CutoffRule(BaseRule):
    """Split the rows at `score >= cutoff`, and flag the riskier side."""

    score: str
    direction: ScoreDirection
    cutoff: float | None
    """None leaves the upper side empty."""
    kind: Literal["cutoff"] = "cutoff"
    capacity: Capacity | None = field(default=None, metadata={"omit_none": True})
    """With one, only the riskiest of those rows in each period are flagged."""

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.score, self.capacity.date) if self.capacity else (self.score,)

    @property
    def queue(self) -> "CutoffRule":
        """What settles who has room: the rule without its cutoff."""
        return replace(self, cutoff=None)

    def priority(self, risks: NamedColumns, money: NamedColumns) -> Any:
        return risks[self.score] + 0.0

    def rank(self, risks: NamedColumns, money: NamedColumns, where: Where) -> Any:
        """As for a rule by expected value."""
        risk = risks[self.score]
        return where(risk > money[self.queue], risk, -OUTRIGHT) if self.capacity else risk

    @property
    def threshold(self) -> float:
        return float(self.direction.threshold(self.cutoff))

    def flags(self, risks: NamedColumns, money: NamedColumns, groups: GroupLookup | None = None) -> Any:
        flagged = risks[self.score] >= self.threshold
        return flagged & (risks[self.score] > money[self.queue]) if self.capacity else flagged


@dataclass(frozen=True)
class ExpectedValueRule(BaseRule):
    """Flag a row when its priority reaches `cutoff`. By default that is its expected gain from being flagged."""

    score: str
    direction: ScoreDirection
    payoff: Payoff
    intercept: float = 0.0
    slope: float = 1.0
    """The line that gives the log-odds of the event. The defaults take a probability as it stands."""
    probability: bool = True
    """Whether that line is in the log-odds of a probability, and not in the risk itself, as for points."""
    cutoff: float = 0.0
    usage: tuple[float, float] = (1.0, 1.0)
    """How much of the binding limit is used up by flagging an event, and a non-event. Below 0 it makes room."""
    rations: Literal["neither", "flags", "passes"] = "neither"
    """Where the usages differ in sign, as for a bad rate: which decision is kept for rows that it pays on."""
    guard: CutoffRule | None = None
    """A row that this flags, and that is riskier than its own break-even, is flagged whatever its priority."""
    kind: Literal["expected_value"] = "expected_value"
    capacity: Capacity | None = field(default=None, metadata={"omit_none": True})
    """With one, only the highest priorities in each period are flagged. It goes with no `rations` or `guard`."""
    exposure: str | None = field(default=None, metadata={"omit_none": True})
    """Under a limit by amount: the column, or arithmetic on columns, for each unit of which the `usage` is."""
    curve: RiskCurve | None = field(default=None, metadata={"omit_none": True})
    """For instalment loans: the calibration that prices them, in place of the line."""

    @property
    def queue(self) -> "ExpectedValueRule":
        return replace(self, cutoff=0.0)

    @property
    def threshold(self) -> float:
        return self.cutoff

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.numbers, self.capacity.date) if self.capacity else self.numbers

    @property
    def numbers(self) -> tuple[str, ...]:
        """The columns that the priority is worked out from."""
        names = (name for term in self.terms.values() for name in expression.columns_in(term))
        return tuple(dict.fromkeys((self.score, *names)))

    @property
    def terms(self) -> dict[str, expression.Expression]:
        """The arithmetic behind each key of `money` that the decision turns on."""
        stakes = Valuation.of(self.payoff)
        saved = (term for event in (True, False) for term in stakes.saved(event))
        found = {term.column: stakes.columns[term.column] for term in saved if term.column and term.scale}
        if self.curve and self.curve.terms:
            found |= loan_term(self.payoff)
        return found | ({self.exposure: expression.parse(self.exposure)} if self.exposure else {})

    def chances(self, risks: NamedColumns, money: NamedColumns) -> tuple[Any, Any]:
        """The probability of the event, and that of no event."""
        risk, offset = risks[self.score], self.direction.offset
        if self.curve:
            position = position_of(risk + 0.0, offset, probability=self.curve.probability)
            term = next((money.get(key) for key in loan_term(self.payoff)), None)
            event = 1 / (1 + math.e ** (0.0 - self.curve.log_odds(position, term)))
            return event, 1 - event
        if not self.probability:
            event = 1 / (1 + math.e ** (-self.intercept - self.slope * risk))
            return event, 1 - event
        event, other = risk + offset, (1 - offset) - risk
        if (self.intercept, self.slope) == (0, 1):
            return event, other
        event, other = math.exp(self.intercept) * event**self.slope, other**self.slope
        return event / (event + other), other / (event + other)

    def priority(self, risks: NamedColumns, money: NamedColumns) -> Any:
        """The expected gain for each unit of the limit; under `rations`, the room made for each unit of money."""
        return self._parts(risks, money)[0]

    def flags(self, risks: NamedColumns, money: NamedColumns, groups: GroupLookup | None = None) -> Any:
        plain = self == ExpectedValueRule(self.score, self.direction, self.payoff)
        if plain and self.payoff.break_even is not None:  # a comparison, which no rounding can upset
            return risks[self.score] >= float(self.direction.from_probability(self.payoff.break_even))
        priority, always, only = self._with_room(risks, money)
        flagged = priority >= self.cutoff
        flagged = flagged if only is None else flagged & only
        return flagged if always is None else flagged | always

    def rank(self, risks: NamedColumns, money: NamedColumns, where: Where) -> Any:
        """One number for each row, which reaches the cutoff just where the row is flagged."""
        rank, always, only = self._with_room(risks, money)
        rank = rank if only is None else where(only, rank, -OUTRIGHT)
        return rank if always is None else where(always, OUTRIGHT, rank)

    def _with_room(self, risks: NamedColumns, money: NamedColumns) -> tuple[Any, Any, Any]:
        priority, always, only = self._parts(risks, money)
        return priority, always, priority > money[self.queue] if self.capacity else only

    def _parts(self, risks: NamedColumns, money: NamedColumns) -> tuple[Any, Any, Any]:
        """The priority, the rows that are always flagged, and the only rows that can be. None is no condition."""
        (event, other), stakes = self.chances(risks, money), Valuation.of(self.payoff)
        gain = event * value(stakes.saved(True), money) + other * value(stakes.saved(False), money)
        if self.exposure:
            event, other = event * money[self.exposure], other * money[self.exposure]
        if self.rations == "passes":
            return (event * self.usage[0] + other * self.usage[1]) / (gain - _TINY), gain >= 0, None
        always = None if self.guard is None else (gain > 0) & self.guard.flags(risks, money)
        if self.rations == "flags":
            return (event * -self.usage[0] + other * -self.usage[1]) / (gain + _TINY), always, gain > 0
        if self.usage[0] == self.usage[1] and not self.exposure:
            return gain, always, None
        return gain / (event * abs(self.usage[0]) + other * abs(self.usage[1]) + _TINY), always, None


@dataclass(frozen=True)
class GroupRule(BaseRule):
    """A cutoff for each group of the column `by`. Each splits its rows as a `CutoffRule` does."""

    score: str
    direction: ScoreDirection
    by: str
    cutoffs: Mapping[str, float | None]
    otherwise: float | None
    """For any group that `cutoffs` lacks: a new one, a tiny one, or rows without a group unless they are listed."""
    kind: Literal["by_group"] = "by_group"

    def __hash__(self) -> int:
        return hash((self.score, self.by, frozenset(self.cutoffs.items()), self.otherwise))

    @property
    def columns(self) -> tuple[str, ...]:
        return self.score, self.by

    def flags(self, risks: NamedColumns, money: NamedColumns, groups: GroupLookup | None = None) -> Any:
        assert groups is not None
        thresholds = {group: float(self.direction.threshold(cutoff)) for group, cutoff in self.cutoffs.items()}
        return risks[self.score] >= groups(thresholds, float(self.direction.threshold(self.otherwise)))


@dataclass(frozen=True)
class FollowUpRule(BaseRule):
    """Flag the riskiest rows outright, send those between the two cutoffs to a follow-up test, and pass the rest."""

    score: str
    direction: ScoreDirection
    review_cutoff: float | None
    flag_cutoff: float | None
    kind: Literal["follow_up"] = "follow_up"

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.score,)

    @property
    def ends(self) -> tuple[CutoffRule, CutoffRule]:
        """The rule that flags all that is not passed, and the one that flags what is flagged outright."""
        score, direction = self.score, self.direction
        return CutoffRule(score, direction, self.review_cutoff), CutoffRule(score, direction, self.flag_cutoff)

    def flags(self, risks: NamedColumns, money: NamedColumns, groups: GroupLookup | None = None) -> Any:
        return self.ends[1].flags(risks, money)

    def reviews(self, risks: NamedColumns) -> Any:
        lower, upper = self.ends
        return (risks[self.score] >= lower.threshold) & (risks[self.score] < upper.threshold)


@dataclass(frozen=True)
class EveryoneRule(BaseRule):
    """The same decision for every row."""

    flag: bool
    kind: Literal["everyone"] = "everyone"

    @property
    def columns(self) -> tuple[str, ...]:
        return ()

    def flags(self, risks: NamedColumns, money: NamedColumns, groups: GroupLookup | None = None) -> Any:
        """One plain truth value, since it reads no column."""
        return self.flag


Rule = CutoffRule | ExpectedValueRule | GroupRule | FollowUpRule | EveryoneRule
Queue = CutoffRule | ExpectedValueRule
"""The kinds that have an order of priority, and so can have a capacity."""


def queues_of(*rules: object) -> list[Queue]:
    """Those whose floors the rules will read."""
    return list(dict.fromkeys(rule.queue for rule in rules if isinstance(rule, Queue) and rule.capacity))
