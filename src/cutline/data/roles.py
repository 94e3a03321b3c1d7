"""The columns that settings name, by the part that they play."""

from cutline.core.parsing import looks_numeric, quoted
from cutline.core.settings import Settings
from cutline.data.column import Request
from cutline.data.picking import Picker, Use

NUMERIC = ("score", "count", "weight", "payoff", "contribution")


class Roles(dict[str, tuple[str, ...]]):
    def __init__(self, settings: Settings) -> None:
        single = {
            role: getattr(settings, role) for role in ("outcome", "count", "weight", "grade", "date", "cutoff_by")
        }
        super().__init__({role: (name,) if name else () for role, name in single.items()})
        self.update(score=settings.score, payoff=settings.money_columns, by=settings.by)
        self["id"] = (settings.id_column,) if settings.id_column else ()
        self["event_count"] = ()
        if settings.event_count:
            self.update(outcome=(), event_count=(settings.event_count,))
        self["input"], self["contribution"] = settings.inputs, settings.contributions
        self.settings = settings
        self.picker = Picker(settings, self.numbers) if settings.where or settings.holdout_where else None
        self["where"] = tuple(dict.fromkeys(use.column for use in self.uses))

    @property
    def uses(self) -> list[Use]:
        return self.picker.uses if self.picker else []

    @property
    def titles(self) -> dict[str, str]:
        """Every column, with what a message calls it."""
        role_of = {name: role for role, names in reversed(self.items()) for name in names}
        if (name := self.settings.exposure) and role_of[name] == "payoff":
            role_of[name] = "exposure"
        return {name: f"The {role} column {quoted(name)}" for name, role in reversed(role_of.items())}

    @property
    def numbers(self) -> list[str]:
        """The columns that must hold numbers."""
        names = dict.fromkeys(name for role in (*NUMERIC, "event_count") for name in self[role])
        return [name for name in names if name not in self.settings.levels]

    @property
    def not_ids(self) -> tuple[str, ...] | None:
        """The columns that cannot be taken for ids unasked, or None if none can."""
        return None if self.settings.id else (*self["outcome"], *self.numbers, *self.settings.levels)

    def needed(self, outcome_optional: bool) -> list[str]:
        """The columns without which nothing can be done once the rows are picked."""
        spared = ("where", "outcome", "event_count", "payoff") if outcome_optional else ("where",)
        dated = self["outcome"] if self.settings.maturity and self.settings.maturity.as_of else ()
        return [*dated, *(name for role, names in self.items() if role not in spared for name in names)]

    def request(self, given: frozenset[str] = frozenset()) -> Request:
        """For the columns other than those already `given`."""
        settings = self.settings
        names = tuple(name for name in self.titles if name not in given)
        may_be_numbers = (*NUMERIC, "event_count", "where", "input")
        labels = {name for role, own in self.items() if role not in may_be_numbers for name in own}
        labels |= {*self["input"], *(use.column for use in self.uses if use.kind != "number")} - {*self.numbers}
        labels |= settings.levels.keys()
        groups = {name for role in ("by", "grade", "cutoff_by", "date", "input") for name in self[role]}
        groups |= self._tested("label")
        dates = {*self["date"], *self._tested("date")}
        coded = set(settings.score) - settings.levels.keys()
        if settings.maturity:
            dates.update(self["outcome"])
        elif looks_numeric(settings.event or "1"):
            coded.update(self["outcome"])
        return Request(
            names,
            numbers=frozenset(names) - labels,
            sheet=settings.sheet,
            decimal=settings.decimal,
            encoding=settings.encoding,
            groups=frozenset(groups - {*self.numbers, *self["outcome"]}),
            dates=frozenset(dates),
            amounts=frozenset(() if settings.decimal else self["payoff"]),
            coded=frozenset(coded),
            compared=self._tested("number"),
            ids=self["id"],
            not_ids=self.not_ids,
        )

    def _tested(self, kind: str) -> frozenset[str]:
        """The columns that a condition takes as this kind of value."""
        return frozenset(use.column for use in self.uses if use.kind == kind)
