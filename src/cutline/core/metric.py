"""Every metric of a confusion matrix, each as one record.

A formula is plain arithmetic on the four cells, so it serves one table, all cutoffs and all resamples. With the
class totals fixed it must be monotone in `tp` and in `fp`: the search for the best cutoff relies on that.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from cutline.core.errors import InputError
from cutline.core.parsing import keyword, unknown
from cutline.core.payoff import CELLS


class Counts(NamedTuple):
    """The weighted cells of one table or, as arrays, of many. The four cells hold the rows with an outcome."""

    tp: Any
    fp: Any
    fn: Any
    tn: Any
    profit: Any = math.nan
    unlabelled_flagged: Any = 0.0
    unlabelled_passed: Any = 0.0
    caught: Any = math.nan
    """The exposure of the flagged events. It and the next four are filled in only where a metric needs them."""
    missed: Any = math.nan
    """That of the passed events."""
    cleared: Any = math.nan
    """That of the passed non-events."""
    loss: Any = math.nan
    """What the passed events lose."""
    unlabelled_volume: Any = 0.0
    """The exposure of the passed rows without an outcome."""
    known: Any = True
    """False where the decisions reach into a range of scores whose outcomes are unseen."""

    @property
    def total(self) -> Any:
        return self.tp + self.fp + self.fn + self.tn

    @property
    def flagged(self) -> Any:
        """With an outcome or without."""
        return self.tp + self.fp + self.unlabelled_flagged

    @property
    def passed(self) -> Any:
        return self.fn + self.tn + self.unlabelled_passed

    @property
    def scored(self) -> Any:
        return self.total + (self.unlabelled_flagged + self.unlabelled_passed)

    @property
    def labelled(self) -> "Counts":
        """Of the rows with an outcome alone."""
        return self._replace(unlabelled_flagged=0.0, unlabelled_passed=0.0, unlabelled_volume=0.0, known=True)

    def pick(self, which: Any) -> "Counts":
        """Some of the tables, along the last axis."""
        return Counts(*(cell[..., which] if np.ndim(cell) else cell for cell in self))


AMOUNTS = ("caught", "missed", "cleared", "loss", "unlabelled_volume")
NO_EXPOSURE = "it needs an exposure: the amount at stake in each row"
NO_LOSS = "neither the payoff nor lgd says what a passed event loses"
UNSEEN = "too few outcomes are known among the rows that this turns on"


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    question: str
    formula: Callable[[Counts], Any]
    """It may use `+ - * / **`, `np.sqrt`, `np.log` and `np.exp`, and nothing else. Intervals take its slopes from
    complex counts, and `abs`, `np.minimum`, a comparison or a cast would lose them and give no width."""
    undefined: str = "there are no rows"
    """Why the formula can give 0/0 or infinity."""
    higher_is_better: bool | None = True
    bounds: tuple[float, float] = (0, 1)
    percent: bool = False
    total: bool = False
    """Whether it grows with the number of rows."""
    synonyms: tuple[str, ...] = ()
    by_amount: bool = False
    """Whether it is a formula in the `AMOUNTS` and not in the cells: their sum, or a ratio of two sums."""

    @property
    def needs_outcomes(self) -> bool:
        """Only the metrics that count decisions alone have no better direction."""
        return self.higher_is_better is not None

    @property
    def sign(self) -> int:
        """What turns it so that more is better."""
        return -1 if self.higher_is_better is False else 1

    def __call__(self, counts: Counts) -> Any:
        with np.errstate(divide="ignore", invalid="ignore"):
            value = self.formula(counts)
        return value if counts.known is True or not self.needs_outcomes else np.where(counts.known, value, np.nan)[()]


def _share(name: str, label: str, question: str, top: str, among: str = "tp fp fn tn", **facts: Any) -> Metric:
    above, below = ([CELLS.index(cell) for cell in cells.split()] for cells in (top, among))
    return Metric(
        name,
        label,
        question,
        lambda c: sum(c[i] for i in above) / sum(c[i] for i in below),
        undefined=_EMPTY.get(among, "there are no rows"),
        percent=True,
        **facts,
    )


_EMPTY = {
    "tp fp": "nothing is flagged",
    "fn tn": "nothing is passed",
    "tp fn": "there are no events",
    "fp tn": "there are no non-events",
}


def _f_score(name: str, beta: float, *synonyms: str) -> Metric:
    return Metric(
        name,
        f"F{beta:g}",
        f"How good are precision and recall together, with recall counting {beta:g} to 1?",
        lambda c: (1 + beta**2) * c.tp / ((1 + beta**2) * c.tp + beta**2 * c.fn + c.fp),
        "there are no events and nothing is flagged",
        synonyms=synonyms,
    )


def _recall(c: Counts) -> Any:
    return c.tp / (c.tp + c.fn)


def _specificity(c: Counts) -> Any:
    return c.tn / (c.fp + c.tn)


def _mcc(c: Counts) -> Any:
    return (c.tp * c.tn - c.fp * c.fn) / np.sqrt((c.tp + c.fp) * (c.fn + c.tn) * (c.tp + c.fn) * (c.fp + c.tn))


def _kappa(c: Counts) -> Any:
    return 2 * (c.tp * c.tn - c.fp * c.fn) / ((c.tp + c.fp) * (c.fp + c.tn) + (c.tp + c.fn) * (c.fn + c.tn))


_ONE_CLASS = "there is only one class"
_POSITIVE = (0, math.inf)

PROFIT = Metric(
    "profit",
    "profit",
    "What do the decisions earn in all?",
    lambda c: c.profit,
    "no payoff was given",
    bounds=(-math.inf, math.inf),
    total=True,
)


def _among(part: Any, whole: Any, counts: Counts) -> Any:
    """A share of an amount. Negative amounts count as they are, so the whole may be nothing, rounding aside."""
    rounding = 1e-12 * np.abs(counts.caught + counts.missed)
    return part / np.where(np.real(whole) > rounding, whole, np.nan)[()]


_NOTHING_PASSED = "the passed cases add up to no amount"
VALUE_RECALL = Metric(
    "value_recall",
    "value recall",
    "What share of the events' amount is flagged?",
    lambda c: _among(c.caught, c.caught + c.missed, c),
    "the events add up to no amount",
    percent=True,
    synonyms=("value_caught", "value_detection_rate", "recall_by_amount"),
    by_amount=True,
)
LOSS_RATE = Metric(
    "loss_rate",
    "loss rate",
    "What do the passed events lose, as a share of the passed amount?",
    lambda c: _among(c.loss, c.missed + c.cleared, c),
    _NOTHING_PASSED,
    higher_is_better=False,
    percent=True,
    by_amount=True,
)
BAD_RATE_BY_AMOUNT = Metric(
    "bad_rate_by_amount",
    "bad rate by amount",
    "What share of the passed amount is on events?",
    lambda c: _among(c.missed, c.missed + c.cleared, c),
    _NOTHING_PASSED,
    higher_is_better=False,
    percent=True,
    by_amount=True,
)
VOLUME = Metric(
    "volume",
    "volume",
    "What amount is passed in all?",
    lambda c: c.missed + c.cleared + c.unlabelled_volume,
    NO_EXPOSURE,
    higher_is_better=None,
    bounds=_POSITIVE,
    total=True,
    synonyms=("approved_amount",),
    by_amount=True,
)
BY_AMOUNT = (VALUE_RECALL, LOSS_RATE, BAD_RATE_BY_AMOUNT, VOLUME)

# fmt: off
_FIXED = (
    _share("accuracy", "accuracy", "What share of all decisions is right?", "tp tn"),
    Metric("balanced_accuracy", "balanced accuracy", "How right are the decisions if both classes count alike?",
           lambda c: (_recall(c) + _specificity(c)) / 2, _ONE_CLASS, percent=True),
    _share("precision", "precision", "What share of the flagged cases are events?", "tp", "tp fp",
           synonyms=("ppv", "positive_predictive_value")),
    _share("recall", "recall", "What share of the events is flagged?", "tp", "tp fn",
           synonyms=("sensitivity", "tpr", "true_positive_rate", "detection_rate", "capture_rate")),
    _share("specificity", "specificity", "What share of the non-events is passed?", "tn", "fp tn",
           synonyms=("tnr", "true_negative_rate")),
    _share("npv", "NPV", "What share of the passed cases are non-events?", "tn", "fn tn",
           synonyms=("negative_predictive_value",)),
    _share("false_positive_rate", "false positive rate", "What share of the non-events is flagged?",
           "fp", "fp tn", higher_is_better=False, synonyms=("fpr", "fall_out", "false_alarm_rate")),
    _share("false_negative_rate", "false negative rate", "What share of the events is passed?",
           "fn", "tp fn", higher_is_better=False, synonyms=("fnr", "miss_rate")),
    _f_score("f1", 1, "f1_score", "f_score", "f_measure"),
    Metric("mcc", "MCC", "How closely do decisions and outcomes correlate?", _mcc,
           "every case has the same decision or the same outcome", bounds=(-1, 1),
           synonyms=("matthews", "matthews_corrcoef", "phi")),
    Metric("kappa", "kappa", "How far do decisions and outcomes agree beyond chance?", _kappa,
           "every case is in one cell", bounds=(-1, 1), synonyms=("cohen_kappa", "cohens_kappa")),
    Metric("youden", "Youden's J", "By how much does recall exceed the false positive rate?",
           lambda c: _recall(c) + _specificity(c) - 1, _ONE_CLASS, bounds=(-1, 1),
           synonyms=("youden_j", "informedness")),
    Metric("positive_likelihood_ratio", "LR+", "By what factor does a flag raise the odds of the event?",
           lambda c: _recall(c) * (c.fp + c.tn) / c.fp, "no non-event is flagged, or there are no events",
           bounds=_POSITIVE, synonyms=("lr+", "lr_plus", "lr_positive", "plr")),
    Metric("negative_likelihood_ratio", "LR-", "By what factor does a pass lower the odds of the event?",
           lambda c: c.fn / (c.tp + c.fn) / _specificity(c), "no non-event is passed, or there are no events",
           higher_is_better=False, bounds=_POSITIVE, synonyms=("lr-", "lr_minus", "lr_negative", "nlr")),
    Metric("lift", "lift", "How many times more common is the event among the flagged than overall?",
           lambda c: _recall(c) * c.total / (c.tp + c.fp), "nothing is flagged, or there are no events",
           bounds=_POSITIVE),
    Metric("approval_rate", "approval rate", "What share of all cases is passed?", lambda c: c.passed / c.scored,
           higher_is_better=None, percent=True,
           synonyms=("acceptance_rate", "accept_rate", "pass_rate", "approval")),
    _share("bad_rate", "bad rate", "What share of the passed cases are events?", "fn", "fn tn",
           higher_is_better=False, synonyms=("default_rate", "false_omission_rate")),
    Metric("flag_rate", "flag rate", "What share of all cases is flagged?", lambda c: c.flagged / c.scored,
           higher_is_better=None, percent=True,
           synonyms=("decline_rate", "rejection_rate", "review_rate", "alert_rate", "referral_rate")),
    Metric("flagged", "flagged", "How many cases are flagged?", lambda c: c.flagged, higher_is_better=None,
           bounds=_POSITIVE, total=True, synonyms=("alerts", "reviews", "declined", "referrals")),
    Metric("flagged_per_event", "flagged per event found", "How many follow-ups does it take to find one event?",
           lambda c: (c.tp + c.fp) / c.tp, "no event is flagged", higher_is_better=False, bounds=(1, math.inf),
           synonyms=("tests_per_case", "number_needed_to_test")),
)
# fmt: on


@lru_cache(maxsize=16)
def catalogue(beta: float = 2.0) -> tuple[Metric, ...]:
    """Every metric of the four counts, with F-beta at the given `beta`."""
    after = [metric.name for metric in _FIXED].index("f1") + 1
    return (*_FIXED[:after], _f_score("f_beta", beta, "fbeta"), *_FIXED[after:])


@lru_cache(maxsize=256)
def find_metric(name: str, beta: float = 2.0) -> Metric:
    """The metric with this name or synonym, in any letter case. `f2` and `f0.5` name F-scores.

    >>> find_metric("Sensitivity").name
    'recall'
    """
    known = {word: m for m in (*catalogue(beta), *BY_AMOUNT, PROFIT) for word in (m.name, *m.synonyms)}
    word = keyword(name)
    if word in known:
        return known[word]
    if re.fullmatch(r"f[0-9]{1,3}(\.[0-9]{1,3})?", word) and float(word[1:]) > 0:
        return _f_score(word, float(word[1:]))
    raise unknown("cutoff metric", name, known)


def count_metric(name: str) -> Metric:
    """As `find_metric`, where there are only counts to go on."""
    if (metric := find_metric(name)).by_amount:
        raise InputError(f"{metric.name} needs each row's amount. Use evaluate, with exposure.")
    return metric
