"""The analyses of an evaluation, in the order in which they run and are shown."""

from cutline.analyses.assurance.compute import ASSURANCE
from cutline.analyses.attainable.compute import ATTAINABLE
from cutline.analyses.calibration.compute import CALIBRATION
from cutline.analyses.comparison.compute import COMPARISON
from cutline.analyses.concentration.compute import CONCENTRATION
from cutline.analyses.counts.compute import COUNTS
from cutline.analyses.decision.compute import DECISION
from cutline.analyses.decision_curve.compute import DECISION_CURVE
from cutline.analyses.economy.compute import ECONOMY
from cutline.analyses.error_bounds.compute import ERROR_BOUNDS
from cutline.analyses.expected_value.compute import EXPECTED_VALUE
from cutline.analyses.follow_up.compute import FOLLOW_UP
from cutline.analyses.grades.compute import GRADES
from cutline.analyses.holdout.compute import HOLDOUT
from cutline.analyses.input_profile.compute import INPUT_PROFILE
from cutline.analyses.limits.compute import LIMITS
from cutline.analyses.migration.compute import MIGRATION
from cutline.analyses.options.compute import OPTIONS
from cutline.analyses.predictions.compute import PREDICTIONS
from cutline.analyses.pricing.compute import PRICING
from cutline.analyses.ranking.compute import RANKING
from cutline.analyses.reasons.compute import REASONS
from cutline.analyses.sample.compute import SAMPLE
from cutline.analyses.segments.compute import SEGMENTS
from cutline.analyses.sensitivity.compute import SENSITIVITY
from cutline.analyses.slices.compute import SLICES
from cutline.analyses.stability.compute import STABILITY
from cutline.analyses.trade_offs.compute import TRADE_OFFS
from cutline.analyses.unlabelled.compute import UNLABELLED
from cutline.analyses.vintages.compute import VINTAGES

ANALYSES = (
    SAMPLE,
    OPTIONS,
    HOLDOUT,
    COUNTS,
    TRADE_OFFS,
    RANKING,
    DECISION,
    UNLABELLED,
    ATTAINABLE,
    ASSURANCE,
    LIMITS,
    COMPARISON,
    PREDICTIONS,
    SENSITIVITY,
    FOLLOW_UP,
    CALIBRATION,
    ECONOMY,
    EXPECTED_VALUE,
    DECISION_CURVE,
    GRADES,
    PRICING,
    CONCENTRATION,
    MIGRATION,
    REASONS,
    STABILITY,
    INPUT_PROFILE,
    SEGMENTS,
    SLICES,
    VINTAGES,
    ERROR_BOUNDS,
)
