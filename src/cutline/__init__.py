"""Judge binary classifiers by money and risk: which model, where to cut, what it earns, and how sure that is.

>>> import cutline as cl
>>> cl.Confusion(tp=5, fn=5, fp=10, tn=80).profit(cl.Payoff(fn=-50, tn=5))
150.0
"""

from typing import TYPE_CHECKING

from cutline.analyses.calibration.compute import Calibration
from cutline.analyses.comparison.compute import Comparison
from cutline.analyses.monitoring.records import Check
from cutline.analyses.ranking.compute import Ranking
from cutline.analyses.segments.records import Segment
from cutline.confusion import Confusion, matrix
from cutline.core.base_rule import BaseRule as Rule
from cutline.core.errors import InputError
from cutline.core.estimate import Estimate
from cutline.core.finding import Finding
from cutline.core.optimism import Best
from cutline.core.payoff import Payoff
from cutline.core.policy import LimitCheck, Policy
from cutline.core.scikit_learn_names import no_attribute as _no_attribute
from cutline.core.version import __version__
from cutline.evaluation import evaluate
from cutline.monitoring import monitor
from cutline.recalibration import Recalibration, recalibrate
from cutline.resampling import bootstrap
from cutline.result import Evaluation, ModelResult, Monitoring
from cutline.saved import load
from cutline.scoring import scorer

__all__ = [
    "Best",
    "Calibration",
    "Check",
    "Comparison",
    "Confusion",
    "Estimate",
    "Evaluation",
    "Finding",
    "InputError",
    "LimitCheck",
    "ModelResult",
    "Monitoring",
    "Payoff",
    "Policy",
    "Ranking",
    "Recalibration",
    "Rule",
    "Segment",
    "__version__",
    "bootstrap",
    "evaluate",
    "load",
    "matrix",
    "metrics",
    "monitor",
    "recalibrate",
    "scorer",
]

if not TYPE_CHECKING:  # to a type checker, this would make every name exist

    def __getattr__(name: str) -> object:
        raise _no_attribute(__name__, name)
