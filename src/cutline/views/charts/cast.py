"""The models as a reader meets them: which one leads, and each one's name and colour."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from cutline.core.metric import Metric, find_metric
from cutline.core.settings import Settings
from cutline.core.spelling import printable, unknown
from cutline.findings.advice import nearest_model
from cutline.findings.words import named, words_for
from cutline.results.evaluation import Result
from cutline.results.monitoring import MonitorResult
from cutline.views.columns import Columns


class Pen(NamedTuple):
    colour: str
    dashed: bool = False


# Okabe and Ito's colours for colour-blind readers. Six is as many as hue alone tells apart, so the rest are dashed.
PENS = (
    *(Pen(colour) for colour in ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")),
    *(Pen(colour, True) for colour in ("#332288", "#882255", "#999933", "#333333", "#44aa99", "#a6611a")),
)
INK, MUTED, GREY, RULE = "#1c2127", "#5c6670", "#a4acb4", "#e6e8ea"


def shortened(name: str, most: int = 60) -> str:
    """A name from the data, fit to show. Long names differ at their ends, so the middle gives way.

    >>> shortened("gradient_boosting_2024_v2", 16)
    'gradient…2024_v2'
    """
    text = printable(name)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"


@dataclass(frozen=True)
class Cast:
    settings: Settings
    lead: str
    """The model that a chart or a table of one model is about."""
    models: tuple[str, ...]
    """The models that are drawn, in the user's order: no more than there are pens."""
    labels: dict[str, str]
    pens: dict[str, Pen]

    @classmethod
    def of(cls, result: Result | MonitorResult, only: str | None = None) -> "Cast":
        if isinstance(result, Result):
            labels = {name: shortened(named(result, name)) for name in result.models}
            lead = result.recommended or nearest_model(result)
        else:
            labels = {name: shortened(name) for name in result.drift}
            lead = next((check.model for check in result.checks if check.alarm and check.model), next(iter(labels)))
        if only is not None and only not in labels:
            raise unknown("model", only, labels)
        drawn = {lead, *[name for name in labels if name != lead][: len(PENS) - 1]}
        order = sorted(labels, key=lambda name: name not in drawn)
        pens = {name: PENS[place % len(PENS)] for place, name in enumerate(order)}
        models = tuple(order[: len(PENS)]) if only is None else (only,)
        return cls(result.settings, lead if only is None else only, models, labels, pens)

    @cached_property
    def columns(self) -> Columns:
        return Columns(self.settings)

    @property
    def lending(self) -> bool:
        """Whether readers think of the cases that pass, as lenders do, and not of those that are flagged."""
        return words_for(self.settings).passing.do == "approve"

    @property
    def axis(self) -> Metric:
        """The share of rows along which cutoffs are laid out."""
        return find_metric("approval_rate" if self.lending else "flag_rate")

    def heading(self, key: str) -> str:
        return f"share {words_for(self.settings).flagging.done}" if key == "flag_rate" else self.columns.heading(key)
