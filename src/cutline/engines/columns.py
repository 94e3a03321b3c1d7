"""The columns that the settings name: found in an engine's table, and given their types."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import narwhals as nw

from cutline.core import expression
from cutline.core.settings import Settings
from cutline.data import codes, faults, presence
from cutline.data.maturity import in_use
from cutline.data.names import locate, plain_ids
from cutline.data.roles import Roles
from cutline.engines.engine import Engine, Frame, Step, unchanged
from cutline.engines.event_counts import in_parts
from cutline.engines.maturity import aged
from cutline.engines.payoffs import PayoffSteps
from cutline.engines.picking import picked
from cutline.engines.ratings import level_positions
from cutline.engines.summaries import Label


class TypedColumns:
    """Its expressions hold on `typed(frame)`. Picking rows, dates and ratings may each take a pass to set up."""

    def __init__(self, engine: Engine, settings: Settings, *, optional: bool) -> None:
        roles = Roles(settings)
        self.header = engine.backend.header(engine.table)
        self.frame, self.labels, self.spare_ids = _found(engine, self.header, settings, optional=optional)
        labels, frame = self.labels, self.frame
        self._pick: Step = unchanged
        self.left_out = engine.left_out
        if roles.picker and not engine.left_out:
            self._pick, self.left_out = picked(engine, frame, labels, roles.picker)

        self.outcome = None if settings.event_count else labels.get(settings.outcome)
        if maturity := in_use(settings, labels):
            start, event = labels[settings.date or ""], labels[settings.outcome]
            self._pick = aged(engine, frame, self._pick, start, event, maturity, settings.date_order)
            self.outcome = replace(event, column="state", dtype=nw.Int64())
        elif self.outcome:
            self.outcome.peek(engine, self._pick(frame), self.outcome.key, faults.not_labels)

        numeric = (*roles.numbers, *settings.levels)
        self.numbers = {name: f"n{label.column}" for name, label in labels.items() if name in numeric}
        """The column of floats for each of the table's that holds numbers or a rating."""
        self.values = {name: nw.col(column) for name, column in self.numbers.items()}
        self._added = {
            column: labels[name].as_float(codes.declared(settings, name)) for name, column in self.numbers.items()
        }
        for name, rating in settings.ratings.items():
            self._added[self.numbers[name]] = level_positions(engine, frame, self._pick, labels[name], rating)
        if self.outcome:
            self._added["outcome"] = self.outcome.key

        self.counts: tuple[nw.Expr, nw.Expr] | None = None
        """Under `event_count`, each line's events and its cases."""
        self.sized = self.values
        """The values, with the count of a line's part in place of the line's own."""
        if settings.count and settings.event_count in labels:
            self.counts = self.values[settings.outcome], self.values[settings.count]
            self.sized = self.values | {settings.count: nw.col("part")}

        priced = set(roles["payoff"]) <= labels.keys()
        self.loan = settings.payoff.loan if settings.payoff and priced else None
        self._steps = PayoffSteps()
        self.terms = self._worked_out(settings.valuation().columns if priced else {})
        """The payoff's columns."""
        self.loan_values = self._worked_out(self.loan.varying if self.loan else {})

    def _worked_out(self, formulas: Mapping[str, Any]) -> dict[str, nw.Expr]:
        return {name: expression.apply(each, self.values, self._steps.functions) for name, each in formulas.items()}

    @property
    def finite_terms(self) -> dict[str, nw.Expr]:
        return {text: nw.when(term.is_finite()).then(term).otherwise(0.0) for text, term in self.terms.items()}

    def typed(self, rows: Frame) -> Frame:
        """The picked rows, with the `numbers` and any `outcome`."""
        rows = self._pick(rows).with_columns(**self._added)
        return self._steps.added(in_parts(rows, *self.counts) if self.counts else rows)


def _found(
    engine: Engine, header: list[str], settings: Settings, *, optional: bool
) -> tuple[Frame, dict[str, Label], list[Label]]:
    """The columns in use, under names that any query can hold; the label of each; and those of any plain ids."""
    roles = Roles(settings)
    found = locate(roles.titles, header)
    presence.require_id(header, settings)
    presence.require(header, found, roles.needed(optional))
    if roles.picker and not engine.left_out:
        presence.require_tested(header, found, roles)
    spare = {} if roles.not_ids is None else locate(plain_ids(header, roles.not_ids), header)
    own = {name: f"c{n}" for n, name in enumerate(found)}
    frame = engine.pick({own[name]: at for name, at in found.items()} | {f"i{at}": at for at in spare.values()})
    types = frame.collect_schema()
    labels = {name: Label(column, name, roles.titles[name], types[column]) for name, column in own.items()}
    for name, label in labels.items():
        if label.dtype.is_nested() or label.dtype in (nw.Binary, nw.Time, nw.Duration, nw.Object):
            raise faults.not_a_column(name)
        if name in roles.numbers:
            label.require_numbers()
    spare_ids = [Label(f"i{at}", name, name, types[f"i{at}"]) for name, at in spare.items()]
    return engine.bytewise(frame), labels, spare_ids
