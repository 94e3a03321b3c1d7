"""Numbers in a score column that are not what they seem: codes for "no score", and rounding just past 0 or 1."""

from itertools import product

import numpy as np

from cutline.core.arrays import Floats, in_blocks, parallel
from cutline.core.direction import ROUNDING
from cutline.core.settings import Settings
from cutline.core.source import Source
from cutline.core.tally import Tally
from cutline.data import faults

MOST_CODES = 10
"""At each end of the scale."""
FEWEST_ROWS, AMPLE_ROWS = 5, 20
"""Of real scores: under the first they show no scale, and under the second only a rough one."""
_SEEN = 2 * MOST_CODES + 2  # values at each end: enough for the real ones to outnumber the codes


def declared(settings: Settings, model: str) -> tuple[float, ...]:
    return settings.no_score.get(model, ())


def as_stored(codes: tuple[float, ...], *, float32: bool) -> list[float]:
    """The codes as a column of this precision holds them."""
    with np.errstate(over="ignore"):
        return [float(code) for code in np.array(codes, np.float32 if float32 else np.float64)]


def blanked(scores: Floats, codes: tuple[float, ...]) -> Floats:
    """The scores with NaN in place of the codes."""
    if not codes:
        return scores
    return np.where(np.isin(scores, as_stored(codes, float32=scores.dtype == np.float32)), np.nan, scores)


def overshoots(low: float, high: float) -> bool:
    """Whether scores with these ends are probabilities, of which rounding has carried some past 0 or 1."""
    return 0 < max(-low, high - 1) <= min(ROUNDING, (high - low) / 1000)


def without_overshoot(scores: Floats) -> Floats:
    ends = np.array(in_blocks(lambda rows: (scores[rows].min(), scores[rows].max()), len(scores)))
    return scores.clip(0, 1) if overshoots(float(ends.min()), float(ends.max())) else scores


def check_codes(source: Source, settings: Settings) -> None:
    """Refuse repeated scores that lie off the scale of all the others, unless `no_score` says that there is no code."""
    models = [model for model in settings.score if settings.no_score.get(model) != () and model not in settings.levels]
    parallel(lambda model: _check(source.tally(model), model, settings), models, size=source.size * 10)


def _check(tally: Tally, model: str, settings: Settings) -> None:
    if tally.is_probability:
        return
    risks = _ends(tally)
    table = tally.at(np.append(risks, np.inf))
    passed = table.passed.rows + sum(blank.rows for blank in table.unlabelled[1:])
    scores, rows = tally.direction.score(risks), np.diff(passed)
    if tally.direction.safer:
        scores, rows = scores[::-1], rows[::-1]
    real = slice(0, scores.size)
    while inner := _real_scores(scores[real].tolist(), rows[real].tolist(), few=scores.size < 2 * _SEEN):
        real = slice(real.start + inner.start, real.start + inner.stop)
    odd = [at for at in (*range(real.start), *range(real.stop, scores.size)) if _is_round(float(scores[at]))]
    if odd:
        span, known = (scores[real][0], scores[real][-1]), declared(settings, model)
        raise faults.undeclared_codes(model, scores[odd].tolist(), int(rows[odd].sum()), span, known, settings.score)


def _ends(tally: Tally) -> Floats:
    """The lowest few distinct risks and the highest few."""
    found = []
    for ranked in filter(None, (tally.events, tally.others, tally.unlabelled)):
        first, last = 0, ranked.risk.size - 1
        for _ in range(_SEEN):
            if first <= last:
                found += [ranked.risk[first], ranked.highest[first], ranked.risk[last], ranked.highest[last]]
                first, last = (
                    int(ranked.risk.searchsorted(ranked.risk[first], "right")),
                    int(ranked.risk.searchsorted(ranked.risk[last])) - 1,
                )
    risks = np.unique(found)
    return np.union1d(risks[:_SEEN], risks[-_SEEN:])


def _real_scores(scores: list[float], rows: list[float], *, few: bool) -> slice | None:
    """The longest run of these ascending scores that leaves out codes alone. With `few`, there are no others."""
    for below, above in sorted(product(range(MOST_CODES + 1), repeat=2), key=sum)[1:]:
        stop = len(scores) - above
        if stop - below <= below + above:
            break
        outside = [*range(below), *range(stop, len(scores))]
        repeated = [scores[at] for at in outside if rows[at] > 1]
        if not any(map(_is_round, repeated)):
            continue
        real, size = scores[below:stop], sum(rows[below:stop])
        if size < FEWEST_ROWS or (few and above and _next_step(*scores[stop - 2 : stop + 1])):
            continue
        nearest = [scores[at] for at in (below - 1, stop) if 0 <= at < len(scores)]
        reach = (real[-1] - real[0]) * (1 if len(real) > 2 and size >= AMPLE_ROWS else 10)
        if all(max(real[0] - value, value - real[-1]) > reach for value in nearest):
            return slice(below, stop)
        probabilities = _near_unit(real[0]) and _near_unit(real[-1]) and any(0 < value < 1 for value in real)
        # Several fractions beyond 0 or 1 are the tail of a score that is no probability.
        no_tail = len(outside) == 1 or all(value.is_integer() for value in repeated)
        if probabilities and no_tail and not any(map(_near_unit, nearest)):
            return slice(below, stop)
    return None


def _is_round(value: float) -> bool:
    """Codes are typed by people, unlike a floor such as the log-odds of 1e-15."""
    return round(value, 2) == value


def _near_unit(value: float) -> bool:
    return -ROUNDING <= value <= 1 + ROUNDING


def _next_step(before: float, last: float, value: float) -> bool:
    """Whether the value carries on a scale that multiplies at each step, as 4, 8, 16 and rating scales do."""
    return before > 0 and value / last <= min(10, last / before * last / before)
