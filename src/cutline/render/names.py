"""Names from the data, cut to fit and kept apart."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate

from cutline.core.parsing import printable

LABEL = 48
"""The breadth of a model's name on a page or a chart."""
LONGEST = 160
"""Text that may wrap is cut only where it is this broad."""
_WORD = re.compile(r"(?:(?:[A-Z]?[a-z]+|[A-Z]+(?![a-z]))[0-9]*|[0-9]+|.)[\W_]*")


def breadth(text: str) -> float:
    """About how much room a text takes, in plain letters.

    >>> breadth("risk"), breadth("模型")
    (4.0, 4.0)
    """
    return sum(map(_breadth, text), 0.0)


def _breadth(letter: str) -> float:
    if unicodedata.combining(letter):
        return 0.0
    if unicodedata.east_asian_width(letter) in "WF":
        return 2.0
    return 1.7 if letter in "MWmw@%…" else 1.3 if letter.isupper() else 1.0


def shortened(name: str, most: int = LONGEST) -> str:
    """A name from the data, fit to show. Long names tend to differ at their ends, so the middle gives way.

    >>> shortened("gradient_boosting_2024_v2", 18)
    'gradient…_2024_v2'
    """
    text = printable(name)
    if len(text) <= most / 2 or breadth(text) <= most:
        return text

    def fitting(letters: Iterable[str]) -> int:
        return sum(end <= (most - breadth("…")) / 2 for end in accumulate(map(_breadth, letters)))

    return f"{text[: fitting(text)]}…{text[len(text) - fitting(reversed(text)) :]}"


def distinct(names: Iterable[str], most: int = LONGEST) -> dict[str, str]:
    """Each name shortened, and no two alike. Those that would be keep the words in which they differ.

    >>> list(distinct([f"scorecard_retail_{v}_unsecured_final" for v in ("north", "south")], 26).values())
    ['scorecard_…north_…final', 'scorecard_…south_…final']
    """
    short = {name: shortened(name, most) for name in names}
    for label, times in Counter(short.values()).items():
        if times > 1:
            alike = [name for name in short if short[name] == label]
            short |= dict(zip(alike, _by_differences(alike, most), strict=True))
    if len(set(short.values())) == len(short):
        return short
    return {name: f"{shortened(name, most - 6)} ({place})" for place, name in enumerate(short, 1)}


def _by_differences(names: list[str], most: int) -> Iterable[str]:
    """The words that most of the names share go first, from the middle outwards."""
    worded = [_WORD.findall(printable(name)) for name in names]
    sharing = Counter(word for words in worded for word in set(words))
    for words in worded:
        last = len(words) - 1
        order = sorted(range(len(words)), key=lambda place: (-sharing[words[place]], abs(2 * place - last)))
        text = "".join(words)
        for place in order[:-1]:
            if breadth(text) <= most:
                break
            words[place] = "…"
            text = re.sub("…+", "…", "".join(words))
        yield shortened(text, most)
