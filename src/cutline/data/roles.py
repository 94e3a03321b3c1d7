"""The columns that settings name, by the part that they play."""

from dataclasses import replace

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
        either = (*NUMERIC, "event_count", "where", "input")
        labels = {name for role, names in self.items() if role not in either for name in names}
        labels |= {*self["input"], *(use.column for use in self.uses if use.kind != "number")} - {*self.numbers}
        labels |= self.settings.levels.keys()
        names = tuple(name for name in self.titles if name not in given)
        settings = self.settings
        request = Request(names, frozenset(names) - labels, settings.sheet, settings.decimal, settings.encoding)
        request = replace(request, amounts=frozenset(() if settings.decimal else self["payoff"]))
        coded = set(settings.score) - settings.levels.keys()
        if not settings.maturity and looks_numeric(settings.event or "1"):
            coded.update(self["outcome"])
        compared = frozenset(use.column for use in self.uses if use.kind == "number")
        request = replace(request, coded=frozenset(coded), compared=compared)
        dates = {
            *self["date"],
            *self["outcome"] * bool(settings.maturity),
            *(use.column for use in self.uses if use.kind == "date"),
        }
        named = (use.column for use in self.uses if use.kind == "label")
        groups = {*self["by"], *self["grade"], *self["cutoff_by"], *self["date"], *self["input"], *named} - {
            *self.numbers,
            *self["outcome"],
        }
        return replace(request, groups=frozenset(groups), dates=frozenset(dates), ids=self["id"], not_ids=self.not_ids)
