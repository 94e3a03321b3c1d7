"""What an evaluation found about one model."""

from dataclasses import dataclass, field

from cutline.analyses.assurance.compute import Assurance
from cutline.analyses.calibration.compute import RiskLevels
from cutline.analyses.decision.cutoff_table import CutoffTable, Strategy
from cutline.analyses.decision_curve.compute import DecisionCurve
from cutline.analyses.expected_value.compute import AtFaceValue, PerCase
from cutline.analyses.follow_up.compute import Triage
from cutline.analyses.grades.records import Grade
from cutline.analyses.measured import Measured
from cutline.analyses.ranking.deciles import Decile
from cutline.analyses.stability.compute import Distribution
from cutline.analyses.trade_offs.compute import TradeOff
from cutline.analyses.unlabelled.records import MissingOutcomes
from cutline.core.optimism import Best
from cutline.core.policy import Policy
from cutline.core.risk_curve import RiskCurve
from cutline.core.rule import Rule
from cutline.core.scale import Scale
from cutline.core.settings import Settings
from cutline.core.tally import Tally


@dataclass(frozen=True, kw_only=True, repr=False)
class ModelResult(Measured):
    """All that was found about one model. A part that the settings or the scores do not allow is None or empty.

    Attributes
    ----------
    ranking : Ranking
        AUC and the other ranking measures.
    calibration : Calibration or None
        None unless the score is a probability.
    at_cutoffs : tuple of Policy
        One for each cutoff that was given.
    best : Best or None
        The best policy within the limits. It needs a payoff or a metric to maximize.
    nearest : Best or None
        The policy closest to the limits, where none meets them.
    rule : Rule or None
        The rule behind `policy`.
    flipped : Policy or None
        The table of `policy` from the other side, with the non-event as the positive class.
    missing_outcomes : MissingOutcomes or None
        If some rows have no outcome: the unseen ranges of scores, and the stress on the rows that are passed.
    risk_levels : RiskLevels or None
        The conclusion on the probabilities, and the reliability curve.
    face_value, per_case : optional
        What acting on the probabilities earns, and what a rule that weighs each case's own stakes does.
    assurance : Assurance or None
        The assured cutoff and its cost, if `assurance` was set or a limit is met only within noise.
    risk_curve : RiskCurve or None
        Under an instalment payoff, the calibration from which new cases get their break-even rates.
    triage : Triage or None
        The best policy with a follow-up test.
    grades, portfolio, strategy, deciles, decision_curve
        The tables of those names.
    distribution, score_range, mean_score : optional
        The scores in frozen bins, for monitoring; their ends; and their mean.
    cutoff_digits : int
        How many significant digits the cutoffs of its policies need, to split these rows as they do.
    yes_or_no : bool
        Whether every score is 0 or 1, and so a prediction and no probability.
    trade_offs : tuple of TradeOff
        With no cutoff and nothing to choose one by: a few round cutoffs, the strictest first. Each has its `policy`,
        and is the best of them where a miss costs from `best_from` to `best_to` false alarms.
    stops : CutoffTable
        The counts and the money at up to 1,000 cutoffs.
    error_bounds : ErrorBounds or None
        How far an engine's buckets can have moved each figure.

    Examples
    --------
    >>> import cutline as cl
    >>> result = cl.evaluate(outcome=[0, 0, 1, 0, 1], score=[0.1, 0.2, 0.3, 0.4, 0.8], payoff="fn=-50,tn=5")
    >>> round(result["score"].ranking.roc_auc.value, 3)
    0.833
    """

    best: Best | None = None
    nearest: Best | None = None
    rule: Rule | None = None
    flipped: Policy | None = None
    missing_outcomes: MissingOutcomes | None = field(default=None, metadata={"omit_none": True})
    risk_levels: RiskLevels | None = None
    face_value: AtFaceValue | None = None
    per_case: PerCase | None = None
    assurance: Assurance | None = None
    risk_curve: RiskCurve | None = field(default=None, metadata={"omit_none": True})
    triage: Triage | None = None
    grades: tuple[Grade, ...] = ()
    portfolio: Grade | None = field(default=None, metadata={"omit_none": True})
    strategy: tuple[Strategy, ...] = ()
    deciles: tuple[Decile, ...] = ()
    decision_curve: DecisionCurve | None = None
    distribution: Distribution | None = None
    score_range: tuple[float, float] | None = None
    mean_score: float | None = None
    cutoff_digits: int = 6
    yes_or_no: bool = False
    trade_offs: tuple[TradeOff, ...] = ()
    stops: CutoffTable
    tally: Tally | None = field(default=None, compare=False, metadata={"saved": False})

    def _scale(self, name: str, settings: Settings) -> Scale:
        low, high = self.score_range or (0, 0)
        unit_share = self.distribution.share_near(0, 1) if self.distribution else 1
        return Scale(name, low, high, unit_share, settings.no_score.get(name), settings.ratings.get(name))

    @property
    def varies(self) -> bool:
        """Whether it has scores, and they differ."""
        return self.score_range is not None and self.score_range[0] < self.score_range[1]

    @property
    def limits_unknowable(self) -> bool:
        """Whether only a cutoff in an unseen range of scores might meet the limits."""
        return self.missing_outcomes is not None and self.missing_outcomes.limits_unknowable

    @property
    def cutoffs(self) -> list[float | None]:
        """Every cutoff that was given or is advised."""
        follow_up = [self.triage.review_cutoff, self.triage.flag_cutoff] if self.triage else []
        return [*(policy.cutoff for policy in self._all_policies), *follow_up]
