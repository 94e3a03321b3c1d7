"""The colours of the models and of the page."""

from typing import NamedTuple

CHART_ROWS = 16


class Pen(NamedTuple):
    colour: str
    dashed: bool = False


# Okabe and Ito's colours for colour-blind readers. Six is as many as hue alone tells apart, so the rest are dashed.
PENS = (
    *(Pen(colour) for colour in ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")),
    *(Pen(colour, True) for colour in ("#332288", "#882255", "#999933", "#333333", "#44aa99", "#a6611a")),
)
INK, MUTED, GREY, RULE = "#1c2127", "#5c6670", "#a4acb4", "#e6e8ea"
