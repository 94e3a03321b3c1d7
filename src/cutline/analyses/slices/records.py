"""What a search for weak slices saves."""

from collections.abc import Mapping
from dataclasses import dataclass

from cutline.core.frozen import FrozenMappings

MOST_SLICES = 10
"""For each model. They are found in order of evidence, so a low limit would crowd out those with the most money."""


@dataclass(frozen=True, kw_only=True)
class Slice:
    """Rows with more events, or fewer, than all the rows with the same scores. One model's slices share no rows.

    Attributes
    ----------
    model : str
        Whose score is wrong there.
    description : str
        The one or two conditions on the inputs, in words.
    overlaps : bool
        Whether some rows that fit the description are left out, because they are in another of the model's slices.
    condition : str
        Gives exactly these rows as `where`, with the other settings unchanged.
    rows, events : float
        Those with an outcome, unweighted.
    expected : float
        The events at the rates of all the rows with the same scores, other than those of slices found earlier.
    excess : float
        `events - expected`, shrunk for the luck in being the strongest of many.
    excess_low, excess_high : float
        An interval for it that holds for all the searched slices at once.
    money : float or None
        The exposure on the excess events or, with no exposure, what they cost if passed. It follows any weights and
        prevalence. None without amounts or a payoff, or if those reveal the outcome.
    event_rate, expected_rate : float
        They follow any weights and prevalence.
    decisions_changed : float or None
        About how many rows the model's advised rule would decide otherwise, if their scores were put right.
        It is 0 if they are under 5.
    """

    model: str
    description: str
    overlaps: bool
    condition: str
    rows: float
    events: float
    expected: float
    excess: float
    excess_low: float
    excess_high: float
    money: float | None
    event_rate: float
    expected_rate: float
    decisions_changed: float | None


@dataclass(frozen=True, kw_only=True)
class SliceSearch(FrozenMappings):
    """How far the search for slices went.

    Attributes
    ----------
    candidates : int
        How many slices were weighed for the first model, fine edges aside.
    detectable_rows : mapping of str to float or None
        For each model, how large a slice with twice the expected odds must be to be found 9 times in 10. None if half
        of the rows would not do.
    leaks : tuple of str
        The inputs that give away the outcome. They were not searched.
    sampled_rows : float or None
        How many rows were searched, if a large table was sampled. Each slice is then measured on all the rows.
    """

    candidates: int
    detectable_rows: Mapping[str, float | None]
    leaks: tuple[str, ...] = ()
    sampled_rows: float | None = None
