"""`recalibrate`, and the map that it returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from cutline import data as reading
from cutline.analyses.base import Analysis
from cutline.analyses.recalibration.calibrators import METHODS, Calibrator, prior_shift
from cutline.analyses.recalibration.compute import RECALIBRATION, Change, run_recalibration
from cutline.core.arrays import Floats
from cutline.core.errors import InputError
from cutline.core.output import PathLike, write_whole
from cutline.core.parsing import choice, quoted
from cutline.core.payoff import Payoff
from cutline.core.rows import LeftOut
from cutline.core.setting_readers import within
from cutline.core.settings import Settings, settings_among
from cutline.data.targets import check_outputs, paths_among
from cutline.evaluation import ColumnOrArray, Number
from cutline.result_base import Saved
from cutline.sources import in_memory


@dataclass(frozen=True, kw_only=True, repr=False)
class Recalibration(Saved):
    """A map from a score to a calibrated probability of the event, and what it gains."""

    analyses: ClassVar[tuple[Analysis, ...]] = (RECALIBRATION,)

    kind: str = "recalibration"
    score: str
    method: str
    map: Calibrator
    rows: float = 0
    events: float = 0
    dropped: int = 0
    where: str | None = None
    left_out: LeftOut | None = None
    changes: tuple[Change, ...] = ()
    no_score: tuple[float, ...] = ()
    """The codes for a missing score, which get no probability."""

    @property
    def settings(self) -> Settings:
        """Those that the map keeps."""
        return Settings(score=(self.score,))

    @property
    def lead(self) -> str:
        return self.score

    def apply(self, scores: ArrayLike) -> Floats:
        """The probability for one score, or for each of many. A `no_score` code gives NaN."""
        return self._mapped(reading.scores(scores)) if np.ndim(scores) else self.apply(np.reshape(scores, 1))[0]

    def add_to(self, table: Any, *, score: str | None = None, column: str | None = None) -> Any:
        """A copy of a pandas, Polars or Arrow table with the probabilities as one more column."""
        return reading.with_column(table, *self._names(score, column), self._mapped)

    def add_to_file(
        self,
        source: PathLike,
        target: PathLike,
        *,
        score: str | None = None,
        column: str | None = None,
        sheet: str | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
    ) -> int:
        """Copy a file with the probabilities as one more column. Returns how many are blank, for want of a score."""
        check_outputs([target], [source, *self._sources])
        endings = [Path(path).suffix.lower() for path in (source, target)]
        if all(endings) and endings[0] != endings[1]:
            raise InputError(
                f"The copy keeps the file's format, so give it a name that ends in {quoted(endings[0])} too."
            )
        how, _ = Settings.read({"score": self.score, "sheet": sheet, "decimal": decimal, "encoding": encoding})
        names, blanks = self._names(score, column), []

        def compute(scores: Floats) -> Floats:
            probabilities = self._mapped(scores)
            blanks.append(np.count_nonzero(np.isnan(probabilities)))
            return probabilities

        copy = reading.add_column(source, *names, compute, sheet=how.sheet, decimal=how.decimal, encoding=how.encoding)
        write_whole(target, copy)
        return int(blanks[-1])

    def _mapped(self, scores: Floats) -> Floats:
        return self.map(reading.blanked(scores, self.no_score))

    def _names(self, score: str | None, column: str | None) -> tuple[str, str]:
        return score or self.score, column or f"{score or self.score}_calibrated"


def recalibrate(
    data: Any = None,
    *,
    score: ColumnOrArray,
    outcome: ColumnOrArray | None = None,
    method: str = "logistic",
    trained_rate: Number | None = None,
    event: object = None,
    where: str | None = None,
    higher_is_safer: bool | str = False,
    payoff: Payoff | str | Mapping[str, Any] | None = None,
    count: ColumnOrArray | None = None,
    weight: ColumnOrArray | None = None,
    prevalence: Number | None = None,
    missing: str = "refuse",
    no_score: Number | Sequence[Number] | Mapping[str, Number | Sequence[Number]] | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
    confidence: Number = 0.95,
    seed: int = 0,
) -> Recalibration:
    """Fit a `logistic`, `isotonic` or `prior_shift` map from a score to the probability of the event.

    The first two also take points or raw margins. A prior shift is fitted to the outcomes or, given the
    `trained_rate` of events that the model learnt from, worked out from it; with `prevalence` it needs no rows.

    >>> shift = recalibrate(score="pd", method="prior_shift", trained_rate=0.5, prevalence=0.02)
    >>> shift.apply([0.8]).round(5)
    array([0.07547])
    """
    given = settings_among(locals())
    settings, arrays = Settings.read(given)
    method = choice("method", method, METHODS)
    trained = None if trained_rate is None else within(0, 1)(trained_rate, "trained_rate")
    if len(settings.score) > 1:
        raise InputError("Recalibrate one score at a time.")
    if trained is not None and method != "prior_shift":
        raise InputError("trained_rate belongs to the method prior_shift.")
    codes = settings.no_score.get(settings.score[0], ())
    if outcome is not None:
        fitted = run_recalibration(in_memory(data, settings, arrays), settings, method, trained)
        return Recalibration(
            score=settings.score[0], method=method, no_score=codes, _sources=paths_among(data), **fitted
        )
    if trained is None or settings.prevalence is None:
        raise InputError(
            "Name the outcome to fit a map to. Only a prior shift with trained_rate and prevalence needs none."
        )
    found = prior_shift(trained, settings.prevalence, bool(settings.higher_is_safer))
    return Recalibration(score=settings.score[0], method=method, map=found, no_score=codes)
