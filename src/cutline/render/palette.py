"""The colours of the models and of the page, and names cut to fit."""

from typing import NamedTuple

from cutline.core.parsing import printable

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


def shortened(name: str, most: int = 60) -> str:
    """A name from the data, fit to show. Long names differ at their ends, so the middle gives way.

    >>> shortened("gradient_boosting_2024_v2", 16)
    'gradient…2024_v2'
    """
    text = printable(name)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"
