# Written by scripts/make_reference.py from the source. Edit that, and run `make docs`.
from cutline.core.estimate import Estimate

class MetricAttributes:
    @property
    def accuracy(self) -> Estimate: """What share of all decisions is right?"""
    @property
    def balanced_accuracy(self) -> Estimate: """How right are the decisions if both classes count alike?"""
    @property
    def precision(self) -> Estimate: """What share of the flagged cases are events?"""
    @property
    def ppv(self) -> Estimate: """What share of the flagged cases are events?"""
    @property
    def positive_predictive_value(self) -> Estimate: """What share of the flagged cases are events?"""
    @property
    def recall(self) -> Estimate: """What share of the events is flagged?"""
    @property
    def sensitivity(self) -> Estimate: """What share of the events is flagged?"""
    @property
    def tpr(self) -> Estimate: """What share of the events is flagged?"""
    @property
    def true_positive_rate(self) -> Estimate: """What share of the events is flagged?"""
    @property
    def detection_rate(self) -> Estimate: """What share of the events is flagged?"""
    @property
    def capture_rate(self) -> Estimate: """What share of the events is flagged?"""
    @property
    def specificity(self) -> Estimate: """What share of the non-events is passed?"""
    @property
    def tnr(self) -> Estimate: """What share of the non-events is passed?"""
    @property
    def true_negative_rate(self) -> Estimate: """What share of the non-events is passed?"""
    @property
    def npv(self) -> Estimate: """What share of the passed cases are non-events?"""
    @property
    def negative_predictive_value(self) -> Estimate: """What share of the passed cases are non-events?"""
    @property
    def false_positive_rate(self) -> Estimate: """What share of the non-events is flagged?"""
    @property
    def fpr(self) -> Estimate: """What share of the non-events is flagged?"""
    @property
    def fall_out(self) -> Estimate: """What share of the non-events is flagged?"""
    @property
    def false_alarm_rate(self) -> Estimate: """What share of the non-events is flagged?"""
    @property
    def false_negative_rate(self) -> Estimate: """What share of the events is passed?"""
    @property
    def fnr(self) -> Estimate: """What share of the events is passed?"""
    @property
    def miss_rate(self) -> Estimate: """What share of the events is passed?"""
    @property
    def f1(self) -> Estimate: """How good are precision and recall together, with recall counting 1 to 1?"""
    @property
    def f1_score(self) -> Estimate: """How good are precision and recall together, with recall counting 1 to 1?"""
    @property
    def f_score(self) -> Estimate: """How good are precision and recall together, with recall counting 1 to 1?"""
    @property
    def f_measure(self) -> Estimate: """How good are precision and recall together, with recall counting 1 to 1?"""
    @property
    def f_beta(self) -> Estimate: """How good are precision and recall together, with recall counting beta to 1?"""
    @property
    def fbeta(self) -> Estimate: """How good are precision and recall together, with recall counting beta to 1?"""
    @property
    def mcc(self) -> Estimate: """How closely do decisions and outcomes correlate?"""
    @property
    def matthews(self) -> Estimate: """How closely do decisions and outcomes correlate?"""
    @property
    def matthews_corrcoef(self) -> Estimate: """How closely do decisions and outcomes correlate?"""
    @property
    def phi(self) -> Estimate: """How closely do decisions and outcomes correlate?"""
    @property
    def kappa(self) -> Estimate: """How far do decisions and outcomes agree beyond chance?"""
    @property
    def cohen_kappa(self) -> Estimate: """How far do decisions and outcomes agree beyond chance?"""
    @property
    def cohens_kappa(self) -> Estimate: """How far do decisions and outcomes agree beyond chance?"""
    @property
    def youden(self) -> Estimate: """By how much does recall exceed the false positive rate?"""
    @property
    def youden_j(self) -> Estimate: """By how much does recall exceed the false positive rate?"""
    @property
    def informedness(self) -> Estimate: """By how much does recall exceed the false positive rate?"""
    @property
    def positive_likelihood_ratio(self) -> Estimate: """By what factor does a flag raise the odds of the event?"""
    @property
    def lr_plus(self) -> Estimate: """By what factor does a flag raise the odds of the event?"""
    @property
    def lr_positive(self) -> Estimate: """By what factor does a flag raise the odds of the event?"""
    @property
    def plr(self) -> Estimate: """By what factor does a flag raise the odds of the event?"""
    @property
    def negative_likelihood_ratio(self) -> Estimate: """By what factor does a pass lower the odds of the event?"""
    @property
    def lr_minus(self) -> Estimate: """By what factor does a pass lower the odds of the event?"""
    @property
    def lr_negative(self) -> Estimate: """By what factor does a pass lower the odds of the event?"""
    @property
    def nlr(self) -> Estimate: """By what factor does a pass lower the odds of the event?"""
    @property
    def lift(self) -> Estimate: """How many times more common is the event among the flagged than overall?"""
    @property
    def approval_rate(self) -> Estimate: """What share of all cases is passed?"""
    @property
    def acceptance_rate(self) -> Estimate: """What share of all cases is passed?"""
    @property
    def accept_rate(self) -> Estimate: """What share of all cases is passed?"""
    @property
    def pass_rate(self) -> Estimate: """What share of all cases is passed?"""
    @property
    def approval(self) -> Estimate: """What share of all cases is passed?"""
    @property
    def bad_rate(self) -> Estimate: """What share of the passed cases are events?"""
    @property
    def default_rate(self) -> Estimate: """What share of the passed cases are events?"""
    @property
    def false_omission_rate(self) -> Estimate: """What share of the passed cases are events?"""
    @property
    def flag_rate(self) -> Estimate: """What share of all cases is flagged?"""
    @property
    def decline_rate(self) -> Estimate: """What share of all cases is flagged?"""
    @property
    def rejection_rate(self) -> Estimate: """What share of all cases is flagged?"""
    @property
    def review_rate(self) -> Estimate: """What share of all cases is flagged?"""
    @property
    def alert_rate(self) -> Estimate: """What share of all cases is flagged?"""
    @property
    def referral_rate(self) -> Estimate: """What share of all cases is flagged?"""
    @property
    def flagged(self) -> Estimate: """How many cases are flagged?"""
    @property
    def alerts(self) -> Estimate: """How many cases are flagged?"""
    @property
    def reviews(self) -> Estimate: """How many cases are flagged?"""
    @property
    def declined(self) -> Estimate: """How many cases are flagged?"""
    @property
    def referrals(self) -> Estimate: """How many cases are flagged?"""
    @property
    def flagged_per_event(self) -> Estimate: """How many follow-ups does it take to find one event?"""
    @property
    def tests_per_case(self) -> Estimate: """How many follow-ups does it take to find one event?"""
    @property
    def number_needed_to_test(self) -> Estimate: """How many follow-ups does it take to find one event?"""
    @property
    def f2(self) -> Estimate: """How good are precision and recall together, with recall counting 2 to 1?"""
    @property
    def f3(self) -> Estimate: """How good are precision and recall together, with recall counting 3 to 1?"""
    @property
    def value_recall(self) -> Estimate: """What share of the events' amount is flagged?"""
    @property
    def value_caught(self) -> Estimate: """What share of the events' amount is flagged?"""
    @property
    def value_detection_rate(self) -> Estimate: """What share of the events' amount is flagged?"""
    @property
    def recall_by_amount(self) -> Estimate: """What share of the events' amount is flagged?"""
    @property
    def loss_rate(self) -> Estimate: """What do the passed events lose, as a share of the passed amount?"""
    @property
    def bad_rate_by_amount(self) -> Estimate: """What share of the passed amount is on events?"""
    @property
    def volume(self) -> Estimate: """What amount is passed in all?"""
    @property
    def approved_amount(self) -> Estimate: """What amount is passed in all?"""
