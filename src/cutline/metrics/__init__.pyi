# Written by scripts/make_reference.py from the source. Edit that, and run `make docs`.
from numpy.typing import ArrayLike as _ArrayLike

from cutline.metrics._probabilities import BrierParts as BrierParts
from cutline.metrics._ranking import CutoffCounts as CutoffCounts
from cutline.metrics._ranking import average_precision as average_precision
from cutline.metrics._money import best_profit as best_profit
from cutline.metrics._probabilities import brier as brier
from cutline.metrics._probabilities import brier_decomposition as brier_decomposition
from cutline.metrics._probabilities import calibration_intercept as calibration_intercept
from cutline.metrics._probabilities import calibration_slope as calibration_slope
from cutline.metrics._decisions import confusion as confusion
from cutline.metrics._ranking import counts_at_cutoffs as counts_at_cutoffs
from cutline.metrics._ranking import emp as emp
from cutline.metrics._ranking import gini as gini
from cutline.metrics._ranking import h_measure as h_measure
from cutline.metrics._ranking import ks as ks
from cutline.metrics._probabilities import log_loss as log_loss
from cutline.metrics._probabilities import net_benefit as net_benefit
from cutline.metrics._ranking import partial_auc as partial_auc
from cutline.metrics._money import profit as profit
from cutline.metrics._ranking import recall_at as recall_at
from cutline.metrics._ranking import roc_auc as roc_auc
from cutline.metrics._ranking import roc_auc_gain as roc_auc_gain

def accuracy(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of all decisions is right?"""
def balanced_accuracy(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """How right are the decisions if both classes count alike?"""
def precision(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of the flagged cases are events?"""
def ppv(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of the flagged cases are events?"""
def positive_predictive_value(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of the flagged cases are events?"""
def recall(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of the events is flagged?"""
def sensitivity(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of the events is flagged?"""
def tpr(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of the events is flagged?"""
def true_positive_rate(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of the events is flagged?"""
def detection_rate(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of the events is flagged?"""
def capture_rate(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of the events is flagged?"""
def specificity(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of the non-events is passed?"""
def tnr(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of the non-events is passed?"""
def true_negative_rate(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of the non-events is passed?"""
def npv(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of the passed cases are non-events?"""
def negative_predictive_value(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of the passed cases are non-events?"""
def false_positive_rate(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of the non-events is flagged?"""
def fpr(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of the non-events is flagged?"""
def fall_out(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of the non-events is flagged?"""
def false_alarm_rate(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of the non-events is flagged?"""
def false_negative_rate(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of the events is passed?"""
def fnr(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of the events is passed?"""
def miss_rate(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of the events is passed?"""
def f1(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """How good are precision and recall together, with recall counting 1 to 1?"""
def f1_score(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """How good are precision and recall together, with recall counting 1 to 1?"""
def f_score(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """How good are precision and recall together, with recall counting 1 to 1?"""
def f_measure(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """How good are precision and recall together, with recall counting 1 to 1?"""
def f_beta(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """How good are precision and recall together, with recall counting beta to 1?"""
def fbeta(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """How good are precision and recall together, with recall counting beta to 1?"""
def mcc(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """How closely do decisions and outcomes correlate?"""
def matthews(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """How closely do decisions and outcomes correlate?"""
def matthews_corrcoef(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """How closely do decisions and outcomes correlate?"""
def phi(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """How closely do decisions and outcomes correlate?"""
def kappa(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """How far do decisions and outcomes agree beyond chance?"""
def cohen_kappa(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """How far do decisions and outcomes agree beyond chance?"""
def cohens_kappa(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """How far do decisions and outcomes agree beyond chance?"""
def youden(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """By how much does recall exceed the false positive rate?"""
def youden_j(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """By how much does recall exceed the false positive rate?"""
def informedness(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """By how much does recall exceed the false positive rate?"""
def positive_likelihood_ratio(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """By what factor does a flag raise the odds of the event?"""
def lr_plus(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """By what factor does a flag raise the odds of the event?"""
def lr_positive(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """By what factor does a flag raise the odds of the event?"""
def plr(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """By what factor does a flag raise the odds of the event?"""
def negative_likelihood_ratio(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """By what factor does a pass lower the odds of the event?"""
def lr_minus(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """By what factor does a pass lower the odds of the event?"""
def lr_negative(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """By what factor does a pass lower the odds of the event?"""
def nlr(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """By what factor does a pass lower the odds of the event?"""
def lift(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """How many times more common is the event among the flagged than overall?"""
def approval_rate(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of all cases is passed?"""
def acceptance_rate(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of all cases is passed?"""
def accept_rate(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of all cases is passed?"""
def pass_rate(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of all cases is passed?"""
def approval(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of all cases is passed?"""
def bad_rate(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of the passed cases are events?"""
def default_rate(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of the passed cases are events?"""
def false_omission_rate(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of the passed cases are events?"""
def flag_rate(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of all cases is flagged?"""
def decline_rate(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of all cases is flagged?"""
def rejection_rate(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of all cases is flagged?"""
def review_rate(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of all cases is flagged?"""
def alert_rate(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of all cases is flagged?"""
def referral_rate(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """What share of all cases is flagged?"""
def flagged(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """How many cases are flagged?"""
def alerts(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """How many cases are flagged?"""
def reviews(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """How many cases are flagged?"""
def declined(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """How many cases are flagged?"""
def referrals(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """How many cases are flagged?"""
def flagged_per_event(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """How many follow-ups does it take to find one event?"""
def tests_per_case(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """How many follow-ups does it take to find one event?"""
def number_needed_to_test(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """How many follow-ups does it take to find one event?"""
def f2(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """How good are precision and recall together, with recall counting 2 to 1?"""
def f3(y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None) -> float:
    """How good are precision and recall together, with recall counting 3 to 1?"""
