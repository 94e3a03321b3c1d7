"""A rule as one SQL expression."""

from collections.abc import Mapping
from typing import Any, get_args

from cutline.core.capacity import Capacity
from cutline.core.deciding import Conditions, capacity_of, conditions, group_column
from cutline.core.parsing import choice, fold
from cutline.core.rule import Rule
from cutline.core.scale import Scale
from cutline.core.sql import Dialect, Speller, Sql, call, sql
from cutline.data.spellings import Spellings


def to_sql(rule: Rule, scale: Scale, dialect: str) -> str:
    chosen: Any = choice("dialect", dialect, get_args(Dialect))
    columns = _Columns(Speller(chosen), group_column(rule), scale)
    found, speller = conditions(rule, scale, columns), columns.speller
    if capacity := capacity_of(rule):
        found = _within(capacity, found, columns)
    steps = [(found.flagged, "flag"), (found.reviewed, "review")]
    lines = [f"  WHEN {sql(condition).text} THEN '{word}'" for condition, word in steps if condition is not False]
    inner = ["CASE", *lines, "  ELSE 'pass'", "END"] if lines else ["'pass'"]
    decided, note = sql(found.decided) & columns.has_group(), ""
    # Where Spark would misread the standard spelling, a part that it cannot parse makes it say so.
    if speller.quotes_names or speller.doubles_quotes:
        decided &= Sql("CAST(1 AS TEXT)").equals(Sql("'1'")) if speller.doubles_quotes else Sql('"abs"(1)') > 0
        note = " /* Spark needs the dialect spark */"
    return "\n".join([f"CASE{note} WHEN {decided.text} THEN", *(f"  {line}" for line in inner), "END"])


def _within(capacity: Capacity, found: Conditions, columns: "_Columns") -> Conditions:
    """A window counts the rows of the period that are at least as urgent: by default its frame takes in ties."""
    day = Sql(f"SUBSTR(CAST({columns.speller.name(capacity.date).text} AS VARCHAR(4000)), 1, 10)")
    dated = Sql(f"({day.text} LIKE '____-__-__')")
    period = day if capacity.period == "day" else columns.where(dated, _week(day), None)
    wanted = sql(found.decided) & found.flagged
    order = columns.where(wanted, found.priority, None)
    ahead = Sql(f"COUNT({order.text}) OVER (PARTITION BY {period.text} ORDER BY {order.text} DESC)")
    return found._replace(decided=sql(found.decided) & dated, flagged=sql(found.flagged) & (ahead <= capacity.most))


def _week(day: Sql) -> Sql:
    """A number for each week from Monday, by arithmetic on a year that starts in March: no date function is shared."""
    year, month, date = (Sql(f"CAST(SUBSTR({day.text}, {at}) AS INTEGER)") for at in ("1, 4", "6, 2", "9, 2"))
    months = 12.0 * year + month - 3.0
    years = call("FLOOR", months / 12.0)
    leap_days = call("FLOOR", years / 4.0) - call("FLOOR", years / 100.0) + call("FLOOR", years / 400.0)
    days = 365.0 * years + leap_days + call("FLOOR", (153.0 * (months - 12.0 * years) + 2.0) / 5.0) + date
    return call("FLOOR", (days + 1.0) / 7.0)


class _Columns:
    def __init__(self, speller: Speller, by: str | None, scale: Scale) -> None:
        self.speller, self.by = speller, by
        self._positions = {scale.score: scale.rating.positions} if scale.rating else {}

    def number(self, name: str) -> Sql:
        if name in self._positions:
            return self._looked_up(name, self._positions[name], 0)
        return Sql(f"CAST({self.speller.name(name).text} AS DOUBLE)")

    def has_number(self, name: str) -> Sql:
        """A bound would not do: DuckDB settles it from a Parquet file's statistics, which overlook NaN."""
        number = self.number(name)
        if name in self._positions:
            return number > 0
        finite = (number - number).equals(0)
        # SQLite casts any text to 0, which then differs from it.
        return finite & number.equals(self.speller.name(name)) if self._may_be_sqlite else finite

    def has_group(self) -> Sql | bool:
        """If the table lacks the column, SQLite takes a name in double quotes for a string."""
        if self.by is None or not self.speller.name(self.by).text.startswith('"') or not self._may_be_sqlite:
            return True
        return call("COALESCE", self._text(self.by), Sql("''")) != self.speller.string(self.by)

    def is_float32(self, name: str) -> Sql | bool:
        if self.speller.dialect == "sqlite" or name in self._positions:
            return False
        return call("LOWER", call("TYPEOF", self.speller.name(name))).equals(Sql("'float'"))

    def by_group(self, values: Mapping[str, float], otherwise: float) -> Sql:
        return self._looked_up(self.by or "", values, otherwise)

    def _looked_up(self, name: str, values: Mapping[str, float], otherwise: float) -> Sql:
        """The value of each row's label in a column."""
        cases = (
            f"\n      WHEN {self.speller.string(spelling).text} THEN {sql(values[group]).text}"
            for spelling, group in sorted(Spellings(values).items(), key=lambda item: item[1])
        )
        return Sql(f"CASE {self._folded(name, values).text}{''.join(cases)}\n      ELSE {sql(otherwise).text} END")

    def where(self, condition: Any, value: Any, otherwise: Any) -> Sql:
        return Sql(f"CASE WHEN {sql(condition).text} THEN {sql(value).text} ELSE {sql(otherwise).text} END")

    def kept(self, value: Sql) -> Sql:
        return value

    @property
    def _may_be_sqlite(self) -> bool:
        return self.speller.dialect in ("standard", "sqlite")

    def _text(self, name: str) -> Sql:
        return Sql(f"CAST({self.speller.name(name).text} AS VARCHAR(4000))")

    def _folded(self, name: str, groups: Mapping[str, float]) -> Sql:
        """The label without the differences of case and spacing."""
        text, string, space = self._text(name), self.speller.string, Sql("' '")
        blanks = list(map(string, "\t\n\xa0"))
        if self.speller.dialect == "standard":  # which has no safe way to write a carriage return
            last = Sql(f"SUBSTR({text.text}, -1)")
            blanks.append(self.where(last.equals(Sql("''")) | (last > space), space, last))
        else:
            blanks.append(string("\r"))
        for blank in blanks:
            text = call("REPLACE", text, blank, space)
        for run in (8, 4, 3, 2, 2) if any(" " in group for group in groups) else ():
            text = call("REPLACE", text, string(" " * run), space)
        text = call("LOWER", call("TRIM", text))
        if any("ss" in fold(group) for group in groups) and all("ß" not in group for group in groups):
            text = call("REPLACE", text, string("ß"), string("ss"))
        return call("COALESCE", text, Sql("''"))
