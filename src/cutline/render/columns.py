"""The types of a table's columns, and the columns that any table may have."""

from dataclasses import dataclass, replace

from cutline.core import formatting
from cutline.core.metric import BY_AMOUNT, PROFIT, catalogue, find_metric
from cutline.core.settings import Settings
from cutline.core.words import words_for


@dataclass(frozen=True)
class Column:
    style: formatting.Style = formatting.significant
    """How its numbers are written."""
    heading: str | None = None
    """By default its key, with spaces."""
    is_score: bool = False
    """Whether it holds a model's scores or cutoffs, which for a rating in words are shown as its levels."""

    def headed(self, heading: str) -> "Column":
        return replace(self, heading=heading)


TEXT = NUMBER = Column()
COUNT = Column(formatting.count)
SCORE = Column(formatting.score, is_score=True)
MONEY, MONEY_GAIN = Column(formatting.money), Column(formatting.signed(formatting.money))
PERCENT, PERCENT_GAIN = Column(formatting.percent), Column(formatting.signed(formatting.percent))
DECIMAL, DECIMAL_GAIN = Column(formatting.decimal), Column(formatting.signed(formatting.decimal))
FINE_DECIMAL = Column(formatting.fine_decimal)
P_VALUE = Column(formatting.p_value)


def common_columns(settings: Settings) -> dict[str, Column]:
    """The columns that need no declaring, headed in the words of the job."""
    words = words_for(settings)
    metrics = [
        *catalogue(settings.beta),
        *BY_AMOUNT,
        PROFIT,
        *(limit.metric for limit in settings.bounds),
        settings.objective,
    ]
    headings = {metric: words.label(metric) for metric in metrics if metric}
    if settings.prevalence:  # it is then a forecast for the population, and no count of these rows
        headings[find_metric("flagged")] += ", restated"
    return {
        **{metric.name: Column(formatting.style_of(metric), heading) for metric, heading in headings.items()},
        **{cell: COUNT.headed(label) for cell, label in words.cells.items()},
        **{f"counted_{key}": COUNT for key in (*words.cells, "rows", "events")},
        "model": TEXT,
        "cutoff": SCORE,
        "allowed": TEXT.headed("meets limits"),
        "rows": COUNT,
        "events": COUNT.headed(words.events),
        "passed": COUNT.headed(words.passing.done),
        "event_rate": PERCENT,
        "predicted": PERCENT,
        "observed": PERCENT,
        "roc_auc": DECIMAL.headed("AUC"),
        "gini": DECIMAL.headed("Gini"),
        "exposure": MONEY,
        "honest_profit": MONEY,
    }
