"""The heading and the number style of every column, shared by the terminal and the page."""

from collections.abc import Callable
from typing import Any

from cutline.core import figures
from cutline.core.estimate import Estimate
from cutline.core.figures import count, decimal, money, percent, signed, significant
from cutline.core.metric import PROFIT, catalogue
from cutline.core.settings import Settings
from cutline.findings.words import words_for


def p_value(value: float | None) -> str:
    return figures.UNDEFINED if value is None else "<0.001" if value < 0.001 else f"{value:.3f}"


def _four(value: float | None) -> str:
    return (
        figures.UNDEFINED
        if value is None
        else f"{round(value, 4) + 0.0:.4f}"
        if abs(value) > 0.002
        else significant(value, 2)
    )


_STYLES: dict[Callable[[Any], str], str] = {
    count: "rows events tp fp fn tn passed reviewed rows_needed decile",
    figures.score: "cutoff from_score to_score review_cutoff flag_cutoff cutoff_low cutoff_high",
    money: "honest_profit exposure loss face_value_profit recalibrated_profit expected_loss realised_loss",
    signed(money): "profit_gain miscalibration_cost per_case_gain",
    percent: "event_rate cumulative_capture bad_rate_by_amount predicted observed from_probability to_probability "
    "threshold bad_rate_by_stake tipping_bad_rate break_even_margin baseline_share current_share largest_cases_share",
    signed(percent): "recall_gain specificity_gain approval_change",
    decimal: "roc_auc gini ks average_precision partial_auc h_measure brier_skill log_loss_skill intercept slope "
    "psi critical_value",
    signed(decimal): "roc_auc_gain",
    _four: "emp brier log_loss miscalibration discrimination uncertainty ece net_benefit net_benefit_low "
    "net_benefit_high flag_everyone",
    p_value: "p_value adjusted_p binomial_p binomial_p_high jeffreys_p jeffreys_p_high correlated_p "
    "correlated_p_high inversion_p",
}
_STYLE = {key: style for style, keys in _STYLES.items() for key in keys.split()}
_HEADINGS = {
    "roc_auc": "AUC",
    "roc_auc_gain": "AUC gain",
    "gini": "Gini",
    "ks": "KS",
    "partial_auc": "partial AUC",
    "h_measure": "H measure",
    "emp": "expected max. profit",
    "brier": "Brier score",
    "brier_skill": "Brier skill",
    "ece": "ECE",
    "hosmer_lemeshow": "Hosmer-Lemeshow",
    "observed_over_expected": "observed / expected",
    "psi": "PSI",
    "p_value": "p",
    "binomial_p": "p, too low",
    "binomial_p_high": "p, too high",
    "jeffreys_p": "Jeffreys p, too low",
    "jeffreys_p_high": "Jeffreys p, too high",
    "correlated_p": "correlated p, too low",
    "correlated_p_high": "correlated p, too high",
    "break_even_margin": "break-even margin",
    "face_value_profit": "profit at face value",
    "per_case_profit": "profit, rule per case",
    "per_case_gain": "gain over one cutoff",
    "ratio": "loss-to-gain ratio",
    "reviewed": "followed up",
    "review_cutoff": "follow-up cutoff",
    "cutoff_low": "lowest equal cutoff",
    "cutoff_high": "highest equal cutoff",
    "allowed": "meets limits",
}


class Columns:
    """Headings in the words of the job, and values as text."""

    def __init__(self, settings: Settings) -> None:
        words, metrics = words_for(settings), (*catalogue(settings.beta), PROFIT)
        own = {"events": words.events, "passed": words.passing.done, **words.cells}
        self._headings = _HEADINGS | {metric.name: words.label(metric) for metric in metrics} | own
        self._styles = _STYLE | {metric.name: figures.style_of(metric) for metric in metrics}

    def heading(self, key: str) -> str:
        return self._headings.get(key, key.replace("_", " "))

    def text(self, key: str, value: Any, *, interval: bool = False) -> str:
        """One cell. With `interval`, an estimate's ends follow it in brackets."""
        style = self._styles.get(key, significant)
        if isinstance(value, Estimate):
            return figures.with_span(value, style) if interval else style(value.value)
        if isinstance(value, bool):
            return "yes" if value else "no"
        return value if isinstance(value, str) else "" if value is None and key != "cutoff" else style(value)


def strategy_keys(settings: Settings) -> str:
    """The columns of the strategy table that the job cares for."""
    rates = words_for(settings).rates
    own = f"{rates} bad_rate_by_amount exposure" if "bad_rate" in rates else f"approval_rate {rates}"
    return f"{own} loss profit allowed"
