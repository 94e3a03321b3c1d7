"""`recalibrate`, and the map that it returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike

from cutline import data as reading
from cutline.analyses.base import Analysis
from cutline.analyses.recalibration.calibrators import METHODS, Calibrator, prior_shift
from cutline.analyses.recalibration.compute import RECALIBRATION, Change, run_recalibration
from cutline.core.arrays import Floats
from cutline.core.clusters import Clusters
from cutline.core.errors import InputError
from cutline.core.maturity import Maturity
from cutline.core.output import PathLike
from cutline.core.parsing import choice
from cutline.core.payoff import Payoff
from cutline.core.rating import Rating
from cutline.core.rows import Files, LeftOut
from cutline.core.setting_readers import within
from cutline.core.settings import Settings, settings_among
from cutline.data.frames import column_of
from cutline.data.ratings import read_rating, with_declared_levels
from cutline.data.targets import check_outputs, paths_among
from cutline.evaluation import ColumnOrArray, DateOrder, DecimalMark, Levels, Missing, Number
from cutline.result_base import Saved
from cutline.sources import in_memory


@dataclass(frozen=True, kw_only=True, repr=False)
class Recalibration(Saved):
    """A map from a score to a calibrated probability of the event, and what it gains. `recalibrate` makes one.

    Attributes
    ----------
    score, method : str
        The score's name, and how the map was made.
    map : Calibrator
        Its `intercept` and `slope` in log-odds, or its `points`.
    rows, events, dropped : float
        The rows that it was fitted on, the events among them, and the rows dropped for a missing value.
    unlabelled, unseen
        The rows with no outcome, and the edges of the ranges where so few have one that the map is untested.
    encoding : str or None
        The code page that was assumed, if labels in use depend on it.
    files : Files or None
        How several files made one table.
    where, left_out : optional
        The condition that picked the rows, and how many it did not pick.
    clusters : Clusters or None
        How rows were found to share ids. An id's rows are all in one fold.
    maturity, too_young : optional
        How the outcome was worked out from dates, and how many rows were too young to have one.
    changes : tuple of Change
        Each figure before and after, on rows that the map was not fitted on.
    no_score : tuple of float
        The codes for a missing score, which get no probability.
    rating : Rating or None
        For a score in words, its `levels`, whose positions from 1 are what the map takes.
    """

    analyses: ClassVar[tuple[Analysis, ...]] = (RECALIBRATION,)

    kind: str = "recalibration"
    score: str
    method: str
    map: Calibrator
    rows: float = 0
    events: float = 0
    unlabelled: float = 0
    unseen: tuple[float, ...] = ()
    dropped: int = 0
    encoding: str | None = field(default=None, metadata={"omit_none": True})
    files: Files | None = field(default=None, metadata={"omit_none": True})
    where: str | None = None
    left_out: LeftOut | None = None
    clusters: Clusters | None = field(default=None, metadata={"omit_none": True})
    maturity: Maturity | None = None
    too_young: int | None = None
    changes: tuple[Change, ...] = ()
    no_score: tuple[float, ...] = ()
    rating: Rating | None = field(default=None, metadata={"omit_none": True})

    @property
    def settings(self) -> Settings:
        """The settings that the map keeps."""
        return Settings(score=(self.score,), levels={self.score: self.rating.levels} if self.rating else {})

    @property
    def lead(self) -> str:
        """The model that the summary is about."""
        return self.score

    def apply(self, scores: ArrayLike) -> Floats:
        """The probability for one score, or for each of many.

        Parameters
        ----------
        scores : float or array-like
            On the scale that the map was fitted on.

        Returns
        -------
        float or ndarray
            Probabilities of the event. A `no_score` code gives NaN.

        Examples
        --------
        >>> import cutline as cl
        >>> shift = cl.recalibrate(score="pd", method="prior_shift", trained_rate=0.5, prevalence=0.2)
        >>> shift.apply([0.5, 0.8]).round(3)
        array([0.2, 0.5])
        """
        if not np.ndim(scores):
            return self.apply(np.reshape(scores, 1))[0]
        if self.rating:
            return self._mapped(
                read_rating(replace(column_of(scores, "scores"), title="The score column"), self.rating)
            )
        return self._mapped(reading.scores(scores))

    def add_to(self, table: Any, *, score: str | None = None, column: str | None = None) -> Any:
        """A copy of a table with the probabilities as one more column.

        Parameters
        ----------
        table : pandas, Polars or Arrow table
            It is left as it is.
        score : str, optional
            The score's column. By default, the one that the map was fitted on.
        column : str, optional
            The new column. By default, the score's name with `_calibrated` added.

        Returns
        -------
        table
            Of the same kind.

        Examples
        --------
        >>> import cutline as cl
        >>> import polars as pl
        >>> shift = cl.recalibrate(score="pd", method="prior_shift", trained_rate=0.5, prevalence=0.2)
        >>> shift.add_to(pl.DataFrame({"pd": [0.5]})).columns
        ['pd', 'pd_calibrated']
        """
        return reading.extend_frame(table, reading.from_score(*self._names(score, column), self._mapped, self.rating))

    def add_to_file(
        self,
        source: PathLike,
        target: PathLike,
        *,
        score: str | None = None,
        column: str | None = None,
        sheet: str | None = None,
        decimal: DecimalMark | None = None,
        encoding: str | None = None,
    ) -> int:
        """Copy a file with the probabilities as one more column.

        Parameters
        ----------
        source, target : path
            The file to read, and another to write in the same format.
        score, column
            As in `add_to`.
        sheet, decimal, encoding
            As in `evaluate`.

        Returns
        -------
        int
            How many probabilities are blank, for want of a score.
        """
        check_outputs([target], self._sources)
        how, _ = Settings.read({"score": self.score, "sheet": sheet, "decimal": decimal, "encoding": encoding})
        names, blanks = self._names(score, column), []

        def compute(scores: Floats) -> Floats:
            probabilities = self._mapped(scores)
            blanks.append(np.count_nonzero(np.isnan(probabilities)))
            return probabilities

        addition = reading.from_score(
            *names, compute, self.rating, sheet=how.sheet, decimal=how.decimal, encoding=how.encoding
        )
        reading.extend_file(source, target, addition)
        return int(sum(blanks))

    def _mapped(self, scores: Floats) -> Floats:
        return self.map(reading.blanked(scores, self.no_score))

    def _names(self, score: str | None, column: str | None) -> tuple[str, str]:
        return score or self.score, column or f"{score or self.score}_calibrated"


def recalibrate(
    data: Any = None,
    *,
    score: ColumnOrArray,
    outcome: ColumnOrArray | None = None,
    method: Literal["logistic", "isotonic", "prior_shift"] = "logistic",
    trained_rate: Number | None = None,
    event: object = None,
    maturity: str | Mapping[str, Any] | None = None,
    date: ColumnOrArray | None = None,
    date_order: DateOrder | None = None,
    where: str | None = None,
    levels: Levels | None = None,
    higher_is_safer: bool | str = False,
    payoff: Payoff | str | Mapping[str, Any] | None = None,
    count: ColumnOrArray | None = None,
    event_count: ColumnOrArray | None = None,
    weight: ColumnOrArray | None = None,
    id: ColumnOrArray | None = None,
    prevalence: Number | None = None,
    missing: Missing = "refuse",
    no_score: Number | Sequence[Number] | Mapping[str, Number | Sequence[Number]] | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    decimal: DecimalMark | None = None,
    confidence: Number = 0.95,
    seed: int = 0,
) -> Recalibration:
    """Which probability of the event does each score stand for? Fit a map from one to the other.

    Parameters
    ----------
    data : path, list of paths or table, optional
        The rows to fit on, which are read into memory.
    score : column
        One model's output.
    outcome : column, optional
        What happened. Only a prior shift with `trained_rate` and `prevalence` needs none.
    method : {"logistic", "isotonic", "prior_shift"}, default "logistic"
        A straight line in log-odds, any rising curve, or one factor on the odds. The first two also take points or
        raw margins.
    trained_rate : rate, optional
        For a prior shift, the event rate that the model was trained on. Without it the shift is fitted to the
        outcomes.
    maturity, date, date_order
        As in `evaluate`, in place of `outcome`.
    event, where, levels, higher_is_safer, payoff, count, event_count, weight, id, prevalence, missing, no_score
        As in `evaluate`.
    encoding, sheet, decimal, confidence, seed
        As in `evaluate`.

    Returns
    -------
    Recalibration
        The map, and what it gains on rows that it was not fitted on.

    Examples
    --------
    >>> import cutline as cl
    >>> shift = cl.recalibrate(score="pd", method="prior_shift", trained_rate=0.5, prevalence=0.02)
    >>> shift.apply([0.8]).round(5)
    array([0.07547])
    """
    given = with_declared_levels(data, settings_among(locals()))
    settings, arrays = Settings.read(given)
    chosen = choice("method", method, METHODS)
    trained = None if trained_rate is None else within(0, 1)(trained_rate, "trained_rate")
    if len(settings.score) > 1:
        raise InputError("Recalibrate one score at a time.")
    if trained is not None and chosen != "prior_shift":
        raise InputError("trained_rate belongs to the method prior_shift.")
    rating = settings.ratings.get(settings.score[0])
    if rating and chosen == "prior_shift":
        raise InputError("A prior shift needs probabilities. For a rating in words, use the method isotonic.")
    codes = settings.no_score.get(settings.score[0], ())
    if settings.date and not settings.maturity:
        raise InputError("In recalibrate, date is the start of each case for maturity. Give both, or neither.")
    if outcome is not None or settings.maturity or settings.event_count:
        cases = in_memory(data, settings, arrays)
        fitted = {**run_recalibration(cases, settings, chosen, trained), "files": cases.origin.files}
        return Recalibration(
            score=settings.score[0], method=chosen, no_score=codes, rating=rating, _sources=paths_among(data), **fitted
        )
    if trained is None or settings.prevalence is None:
        raise InputError(
            "Name the outcome to fit a map to. Only a prior shift with trained_rate and prevalence needs none."
        )
    found = prior_shift(trained, settings.prevalence, bool(settings.higher_is_safer))
    return Recalibration(score=settings.score[0], method=chosen, map=found, no_score=codes)
