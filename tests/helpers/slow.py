"""Textbook answers, written to be obvious and sharing no code with cutline. A row is flagged from its risk up."""

import operator
import re

import numpy as np

CELLS = ("tp", "fp", "fn", "tn")
LOWER_IS_BETTER = {
    "false_positive_rate",
    "false_negative_rate",
    "negative_likelihood_ratio",
    "bad_rate",
    "flagged_per_event",
}


def figures(tp, fp, fn, tn):
    """Every cutoff metric."""
    tp, fp, fn, tn = np.array([tp, fp, fn, tn], float)
    n = tp + fp + fn + tn
    with np.errstate(all="ignore"):
        recall, specificity, precision, accuracy = tp / (tp + fn), tn / (tn + fp), tp / (tp + fp), (tp + tn) / n
        chance = ((tp + fp) * (tp + fn) + (tn + fn) * (tn + fp)) / n**2
        return {
            "accuracy": accuracy,
            "balanced_accuracy": (recall + specificity) / 2,
            "precision": precision,
            "recall": recall,
            "specificity": specificity,
            "npv": tn / (tn + fn),
            "false_positive_rate": fp / (fp + tn),
            "false_negative_rate": fn / (fn + tp),
            "f1": 2 * tp / (2 * tp + fp + fn),
            "f_beta": 5 * tp / (5 * tp + fp + 4 * fn),
            "mcc": (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)),
            "kappa": (accuracy - chance) / (1 - chance),
            "youden": recall + specificity - 1,
            "positive_likelihood_ratio": recall / (fp / (fp + tn)),
            "negative_likelihood_ratio": (fn / (fn + tp)) / specificity,
            "lift": precision / ((tp + fn) / n),
            "approval_rate": (fn + tn) / n,
            "bad_rate": fn / (fn + tn),
            "flag_rate": (tp + fp) / n,
            "flagged": tp + fp,
            "flagged_per_event": (tp + fp) / tp,
        }


METRICS = tuple(figures(1, 1, 1, 1))


def cells(y, flagged, weight=1.0):
    y = np.asarray(y, bool)
    return tuple((weight * rows).sum() for rows in (y & flagged, ~y & flagged, y & ~flagged, ~y & ~flagged))


def earned(y, flagged, tp=0.0, fp=0.0, fn=0.0, tn=0.0):
    """What each row earns."""
    return np.where(flagged, np.where(y, tp, fp), np.where(y, fn, tn))


def total_se(values):
    """The standard error of the sum of independent rows."""
    return np.std(values) * np.sqrt(len(values))


def scan(y, risk, weight=1.0, **payoff):
    """Every figure at every threshold, from flagging nobody to flagging everyone."""
    levels, place = np.unique(risk, return_inverse=True)

    def flagged(values):
        return np.append(0, np.bincount(place, values * weight * 1.0)[::-1].cumsum())

    def passed(values):
        return np.append(0, np.bincount(place, values * weight * 1.0).cumsum())[::-1]

    counts = flagged(y == 1), flagged(y == 0), passed(y == 1), passed(y == 0)
    return {
        "threshold": np.concatenate([[np.inf], levels[::-1]]),
        "profit": flagged(earned(y, True, **payoff)) + passed(earned(y, False, **payoff)),
        **dict(zip(CELLS, counts, strict=True)),
        **figures(*counts),
    }


def allowed(scanned, limits):
    signs = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
    found = np.ones(scanned["threshold"].size, bool)
    for name, sign, bound in (re.split("([<>]=?)", limit) for limit in limits):
        found &= signs[sign](scanned[name].round(11), float(bound))
    return found


def best(scanned, objective="profit", limits=()):
    """The place of the best allowed threshold that flags fewest, or None."""
    places = np.flatnonzero(allowed(scanned, limits))
    if not places.size:
        return None
    merit = scanned[objective][places] * (-1 if objective in LOWER_IS_BETTER else 1)
    merit[np.isnan(merit)] = -np.inf
    return places[np.isclose(merit, merit.max(), rtol=1e-12, atol=1e-12).argmax()]


def wins(y, risk):
    """For each event and each non-event, 1 if the event is ranked riskier and a half if they tie."""
    return (np.sign(risk[y == 1][:, None] - risk[y == 0]) + 1) / 2


def delong_se(pairs):
    return np.sqrt(sum(pairs.mean(axis).var(ddof=1) / pairs.shape[1 - axis] for axis in (0, 1)))


def jackknife_se(statistic, rows, strata=None):
    """The delete-one standard error of `statistic(kept)`, with the size of each stratum fixed."""
    values = np.array([statistic(np.arange(rows) != row) for row in range(rows)])
    groups = [values] if strata is None else [values[strata == stratum] for stratum in np.unique(strata)]
    return np.sqrt(sum((len(group) - 1) * group.var(axis=0) for group in groups))


def psi(before, after):
    before, after = np.divide(before, np.sum(before)), np.divide(after, np.sum(after))
    return np.sum((after - before) * np.log(after / before))
