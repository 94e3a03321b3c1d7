"""Work that is done row by row, as an engine's expressions."""

from collections.abc import Callable, Iterable
from typing import Any

import narwhals as nw

from cutline.engines.engine import Frame


class EngineWorkspace:
    """The arithmetic of a `Workspace`. Its expressions hold only on `frame`, which gains their working columns."""

    def __init__(self, frame: Frame) -> None:
        self.frame, self._kept = frame, 0

    def number(self, name: str) -> nw.Expr:
        raise NotImplementedError

    def has_number(self, name: str) -> nw.Expr:
        return self.number(name).is_finite()

    def where(self, condition: Any, value: Any, otherwise: Any) -> Any:
        if isinstance(condition, bool):
            return value if condition else otherwise
        chosen = nw.when(condition).then(value if isinstance(value, nw.Expr) else nw.lit(value, nw.Float64))
        return chosen if otherwise is None else chosen.otherwise(otherwise)

    def kept(self, value: Any) -> Any:
        return self._keep(value)[0] if isinstance(value, nw.Expr) else value

    def row_by_row(self, work: Callable[..., nw.Expr], **values: Any) -> nw.Expr:
        return work(**{name: self.kept(value) for name, value in values.items()})

    def log(self, value: nw.Expr) -> nw.Expr:
        return value.log()

    def leading(self, values: Iterable[nw.Expr], count: int, above: float, among: Any) -> list[nw.Expr]:
        # Building a query costs the square of the frame's width, so each round overwrites the last one's columns.
        columns = {f"left{at}": value for at, value in enumerate(values)}
        (among,), left = self._keep(among), list(map(nw.col, columns))
        found: list[nw.Expr] = []
        for _ in range(count):
            if found:
                columns = {name: self.where(found[-1] == at, above, left[at]) for at, name in enumerate(columns)}
            self.frame = self.frame.with_columns(**columns)
            (largest,) = self._keep(nw.max_horizontal(*left))
            first = nw.coalesce(*(self.where(value == largest, float(at), None) for at, value in enumerate(left)))
            found += self._keep(self.where(among & (largest > above), first, None))
        self.frame = self.frame.drop(*columns)
        return found

    def _keep(self, *values: nw.Expr) -> list[nw.Expr]:
        """The values as columns, so that an expression does not hold a copy of one for each use."""
        named = {f"kept{self._kept + at}": value for at, value in enumerate(values)}
        self.frame, self._kept = self.frame.with_columns(**named), self._kept + len(named)
        return list(map(nw.col, named))
