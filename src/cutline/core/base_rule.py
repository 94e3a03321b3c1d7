"""What every rule can do for its user. The work itself is loaded only when it is asked for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from cutline.core.errors import InputError
from cutline.core.extras import Extra
from cutline.core.scale import Scale

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from cutline.applying import Application, Applied
    from cutline.core.output import PathLike

Codes = float | str | Sequence[float | str] | None


@dataclass(frozen=True)
class BaseRule:
    """What turns a row into a decision: `result.rule`, or `result.option(name).rule`.

    Its `kind` is `cutoff`, `expected_value`, `by_group`, `follow_up` or `everyone`, and `columns` names the columns
    that its decision turns on. See [Applying the rule](applying.md).

    Attributes
    ----------
    scale : Scale or None
        The range of the scores that it was chosen on, and their `no_score` codes. New scores are checked against it.
    extras : tuple
        What `add_to` adds beside the decision. Each has the `names` of its columns, and the `numbers` that it reads.
    """

    scale: Scale | None = field(default=None, kw_only=True, compare=False, repr=False, metadata={"saved": False})
    extras: tuple[Extra, ...] = field(default=(), kw_only=True, compare=False, repr=False, metadata={"saved": False})

    def apply(self, table: Any, *, no_score: Codes = None, any_scale: bool = False) -> NDArray[np.object_]:
        """The decision for each row. No outcome is needed.

        Parameters
        ----------
        table : table, path or array
            A pandas, Polars or Arrow table, a dict of columns, a file, an engine's table, or the scores alone.
        no_score : number or list, optional
            Codes for a missing score, beyond those that the result declares. `"none"` says that there are no others.
        any_scale : bool, default False
            Decide even if the scores look to be on another scale than the rule's, or to hold codes.

        Returns
        -------
        numpy.ndarray
            `"pass"`, `"review"` or `"flag"`; None for a row that lacks the score, or an amount or a date that the
            rule needs.

        Examples
        --------
        >>> import cutline as cl
        >>> result = cl.evaluate(outcome=[0, 0, 1, 1], score=[0.1, 0.3, 0.4, 0.8], cutoff=0.4)
        >>> result.rule.apply([0.2, 0.4, None]).tolist()
        ['pass', 'flag', None]
        """
        return self._application(no_score, any_scale, decision_only=True).decisions(table)

    def add_to(
        self,
        table: Any,
        *,
        column: str = "decision",
        decision_only: bool = False,
        no_score: Codes = None,
        any_scale: bool = False,
    ) -> Any:
        """A copy of a table with the decision as one more column, and then those of the rule's `extras`.

        Parameters
        ----------
        table : table
            In memory, or on Polars, DuckDB or Spark, where it stays. It is left as it is.
        column : str, default "decision"
            The decision's column. Any other name also goes before those of the extra columns.
        decision_only : bool, default False
            Add no extra column, and so need none of the columns that only they are worked out from.
        no_score, any_scale
            As in `apply`.

        Returns
        -------
        table
            Of the same kind.
        """
        return self._application(no_score, any_scale, decision_only).extended(table, column)

    def add_to_file(
        self,
        source: PathLike,
        target: PathLike,
        *,
        column: str = "decision",
        decision_only: bool = False,
        no_score: Codes = None,
        any_scale: bool = False,
        decimal: Literal["point", "comma"] | None = None,
        encoding: str | None = None,
    ) -> Applied:
        """Copy a file of any size with the columns of `add_to`, as `cutline apply` does.

        Parameters
        ----------
        source, target : path
            The file to read, and another to write in the same format.
        column, decision_only, no_score, any_scale
            As in `add_to`.
        decimal, encoding
            As in `evaluate`.

        Returns
        -------
        Applied
            The rows that got each of the `decisions`, those left blank as `unscored`, `unpriced` or `undated`, and
            those in `unseen` groups. It prints as sentences.
        """
        application = self._application(no_score, any_scale, decision_only, decimal=decimal, encoding=encoding)
        return application.copied(source, target, column)

    def to_sql(self, dialect: Literal["standard", "duckdb", "sqlite", "spark"] = "standard") -> str:
        """One SQL expression that gives the decisions of `apply`, with NULL for None.

        Parameters
        ----------
        dialect : {"standard", "duckdb", "sqlite", "spark"}, default "standard"
            The standard one serves all three, but Spark needs its own for a name that must be quoted or a label
            with an apostrophe, and then refuses the standard one.

        Returns
        -------
        str
            A `CASE` expression, to put in a `SELECT`.
        """
        from cutline.sql import to_sql

        return to_sql(*self._bound(), dialect)

    def _application(self, no_score: Codes, any_scale: bool, decision_only: bool, **reading: Any) -> Application:
        from cutline.applying import Application

        return Application(*self._bound(), () if decision_only else self.extras, no_score, any_scale, **reading)

    def _bound(self) -> tuple[Any, Scale]:
        if self.scale is None:
            raise InputError(
                "This rule does not know the scores that it was chosen on. Take it from the evaluation of a table, "
                "as result.rule or result.option(name).rule."
            )
        return self, self.scale
