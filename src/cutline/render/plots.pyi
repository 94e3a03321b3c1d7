# Written by scripts/make_reference.py from the source. Edit that, and run `make docs`.
from collections.abc import Callable, Mapping

from matplotlib.axes import Axes

from cutline.render.section import Chart
from cutline.render.view import View

class Plots:
    """The charts of a result, each as a method. `dir(result.plot)` lists them."""
    def __init__(self, charts: Mapping[str, Chart], view_for: Callable[..., View]) -> None: ...
    def confusion_matrix(self, ax: Axes | None = None, model: str | None = None) -> Axes:
        """One model's four counts, each shaded by its share of the events or of the non-events."""
    def trade_offs(self, ax: Axes | None = None, model: str | None = None) -> Axes:
        """The two rates that the job trades against each other, with one model's round cutoffs marked."""
    def scores(self, ax: Axes | None = None, model: str | None = None) -> Axes:
        """The distribution of one model's scores among the events and among the non-events."""
    def roc(self, ax: Axes | None = None, model: str | None = None) -> Axes:
        """The ROC curve: recall against the false positive rate."""
    def precision_recall(self, ax: Axes | None = None, model: str | None = None) -> Axes:
        """Precision against recall."""
    def gains(self, ax: Axes | None = None, model: str | None = None) -> Axes:
        """The cumulative gains curve: the share of events caught against the share of rows flagged."""
    def ks(self, ax: Axes | None = None, model: str | None = None) -> Axes:
        """One model's shares of events and of non-events flagged, and the widest gap between them."""
    def profit(self, ax: Axes | None = None, model: str | None = None) -> Axes:
        """Profit at every cutoff, with the chosen one and the region that the limits forbid."""
    def metric(self, ax: Axes | None = None, model: str | None = None, *, name: str | None = None) -> Axes:
        """Any cutoff metric at every cutoff: by default the one to maximize, or else the bad rate or recall."""
    def earnings(self, ax: Axes | None = None, model: str | None = None) -> Axes:
        """What each model should earn, beside giving everyone the same decision."""
    def rates(self, ax: Axes | None = None, model: str | None = None) -> Axes:
        """Accuracy, recall, precision and specificity at each model's cutoff."""
    def challengers(self, ax: Axes | None = None, model: str | None = None) -> Axes:
        """Each challenger's gain over the champion, in the measure that the verdict rests on."""
    def sensitivity(self, ax: Axes | None = None, model: str | None = None) -> Axes:
        """Each model's profit at other ratios of loss to gain, less the champion's if there are several."""
    def calibration(self, ax: Axes | None = None, model: str | None = None) -> Axes:
        """Observed against predicted rates in quantile bins, for every model."""
    def reliability(self, ax: Axes | None = None, model: str | None = None) -> Axes:
        """One model's isotonic reliability curve, and the band in which a right model's would lie."""
    def decision_curve(self, ax: Axes | None = None, model: str | None = None) -> Axes:
        """Net benefit at each threshold probability, against flagging everyone and flagging nobody."""
    def grades(self, ax: Axes | None = None, model: str | None = None) -> Axes:
        """The observed rate in each of one model's rating grades, against the predicted rate."""
    def pricing(self, ax: Axes | None = None, model: str | None = None) -> Axes:
        """The break-even rate of each grade or band of scores, against the rate charged."""
    def segments(self, ax: Axes | None = None, model: str | None = None, *, by: str | None = None) -> Axes:
        """The observed rate in each group of a `by` column, against what one model predicted."""
    def segment_auc(self, ax: Axes | None = None, model: str | None = None, *, by: str | None = None) -> Axes:
        """One model's AUC in each group of a `by` column, against its AUC on all rows."""
    def periods(self, ax: Axes | None = None, model: str | None = None) -> Axes:
        """The observed rate in each period, against what each model predicted."""
    def period_stability(self, ax: Axes | None = None, model: str | None = None) -> Axes:
        """The population stability index of each period's scores against those of the reference period."""
    def vintages(self, ax: Axes | None = None, model: str | None = None) -> Axes:
        """How events build up with age in each period's cases."""
    def vintages_by_score(self, ax: Axes | None = None, model: str | None = None) -> Axes:
        """How events build up with age in each band of the first score."""
    def stability(self, ax: Axes | None = None, model: str | None = None) -> Axes:
        """The share of rows in each of the baseline's score bins, then and now."""
    def inputs(self, ax: Axes | None = None, model: str | None = None) -> Axes:
        """How much of the change in the mean score each input accounts for, beside its stability index."""
