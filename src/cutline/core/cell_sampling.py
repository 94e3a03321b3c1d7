"""What a policy keeps of its rows, so that any metric of its counts can get an interval later."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.core.arrays import ratio
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.estimate import StudentLevel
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
    def of(cls, tables: ConfusionMatrix, confidence: float, beta: float) -> list["CellSampling"]:
        """For each of the tables along one axis. It is read off their own variance, so it holds under any design."""
        units = np.eye(4)[..., None] / _sizes(tables.counts[:4])
        pairs = (units[:, :, None] + units[:, None, :]).reshape(4, 16, -1)
        of_pairs = tables.variance([Term(slopes) for slopes in pairs]).T.reshape(-1, 4, 4)
        alone = np.einsum("tii->ti", of_pairs) / 4
        covariances = (of_pairs - alone[:, None, :] - alone[:, :, None]) / 2
        per_id = ratio(tables.valuation.rows_per_id or 1, tables.counts.total)
        classes = tables.whole.others, tables.whole.events
        shares = np.column_stack([typical_weight(rows, *tables.cells) * per_id for rows in classes])
        sound = np.isfinite(covariances).all(axis=(1, 2)) & np.isfinite(shares).all(axis=1)
        level, degrees = float(confidence), confidence.degrees if isinstance(confidence, StudentLevel) else None
        return [
            cls(level, beta, _frozen(covariance), tuple(own), degrees) if fine else cls(level, beta)
            for covariance, own, fine in zip(covariances.tolist(), shares.tolist(), sound, strict=True)
        ]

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


def _sizes(counts: Sequence[Any]) -> Any:
    """An empty cell does not vary, so any unit serves for it."""
    cells = np.array(counts, float)
    return np.where(cells > 0, cells, cells.sum(axis=0) + ~cells.any(axis=0))


def _frozen(rows: list[list[float]]) -> Any:
    return tuple(map(tuple, rows))
