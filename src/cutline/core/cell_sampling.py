"""What a policy keeps of its rows, so that any metric of its counts can get an interval later."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.estimate import StudentLevel
from cutline.core.settings import Settings
from cutline.core.sums import Sums, typical_weight
from cutline.core.valuation import Term, Valuation

Four = tuple[float, float, float, float]


@dataclass(frozen=True)
class CellSampling:
    """How the counts tp, fp, fn and tn vary from sample to sample, and the settings that a metric needs."""

    confidence: float
    beta: float
    covariance: tuple[Four, Four, Four, Four] | None = None
    """Of the four counts, each relative to its own size. None where a file is too old to tell."""
    row_shares: tuple[float, float] = (0.0, 0.0)
    """The share of all weight that one more non-event, or event, would bring, with the other rows of its id."""
    degrees: int | None = None
    """Of Student's t, where ids make intervals use it."""

    @property
    def level(self) -> float:
        """The confidence, on the curve that the policy's own intervals were read from."""
        return StudentLevel(self.confidence, self.degrees) if self.degrees else self.confidence

    @classmethod
    def of(cls, table: ConfusionMatrix, settings: Settings) -> "CellSampling":
        """Read the covariance off the table's own variance, so that it holds under any sample design."""
        if not table.counts.total:
            return cls(settings.confidence, settings.beta)
        units = np.diag(1 / _sizes(table.counts[:4]))
        pairs = (units[:, :, None] + units[:, None, :]).reshape(4, 16)
        of_pairs = np.reshape(table.variance([Term(slopes) for slopes in pairs]), (4, 4))
        alone = np.diag(of_pairs) / 4
        covariance: Any = tuple(map(tuple, ((of_pairs - alone - alone[:, None]) / 2).tolist()))
        classes = table.whole.others, table.whole.events
        per_id = (table.valuation.rows_per_id or 1) / table.counts.total
        others, events = (float(typical_weight(rows, *table.cells) * per_id) for rows in classes)
        if not np.isfinite([*np.ravel(covariance), others, events]).all():
            return cls(confidence=float(settings.confidence), beta=settings.beta)
        return cls(
            confidence=float(settings.confidence),
            beta=settings.beta,
            covariance=covariance,
            row_shares=(others, events),
            degrees=settings.confidence.degrees if isinstance(settings.confidence, StudentLevel) else None,
        )

    def table(self, counts: Sequence[float]) -> ConfusionMatrix:
        """The matrix of these counts, which varies as the rows did. It needs the `covariance`."""

        def cell(count: float, event: bool) -> Sums:
            squared_weight = count * self.row_shares[event] * sum(counts)
            return Sums(lambda key: np.float64(squared_weight if len(key) == 2 else count), event, _WEIGHTED)

        tp, fp, fn, tn = map(cell, counts, (True, False, True, False))
        return _KnownCovariance(tp, fp, fn, tn, covariance=np.outer(_sizes(counts), _sizes(counts)) * self.covariance)


_WEIGHTED = Valuation(weighted=True)


@dataclass(frozen=True, kw_only=True)
class _KnownCovariance(ConfusionMatrix):
    covariance: Any

    def variance(self, terms: Sequence[Term]) -> Any:
        slopes = np.array([term.scale for term in terms])
        return np.maximum(np.einsum("i...,ij,j...->...", slopes, self.covariance, slopes), 0.0)


def _sizes(counts: Sequence[float]) -> Any:
    """An empty cell does not vary, so any unit serves for it."""
    return np.array([count or sum(counts) for count in counts], float)
