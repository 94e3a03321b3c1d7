"""The results that users hold. Their fields are the keys of the JSON."""

from cutline.result.evaluation import Evaluation, MatrixEvaluation
from cutline.result.model import ModelResult
from cutline.result.monitoring import Monitoring

__all__ = ["Evaluation", "MatrixEvaluation", "ModelResult", "Monitoring"]
