"""Which buckets could hide a threshold that the figures for a goal turn on."""

from collections.abc import Iterator

from cutline.core.arrays import Bools
from cutline.core.assurance import USUAL_ASSURANCE, assured_ranges, why_not_assurable
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.operating_point import operating_points
from cutline.core.search import Goal
from cutline.core.settings import Settings
from cutline.core.tally import Tally


def deciding_stretches(tally: Tally, table: ConfusionMatrix, goal: Goal, settings: Settings) -> Iterator[Bools]:
    """For the best cutoff, what is attainable, and the best assured cutoff. `table` has every threshold."""
    plain = goal.at_assurance(None)
    yield plain.contested(table)
    yield from (point.stretches(table) for point in operating_points(tally, plain, settings.confidence))
    if not goal.limits or any(map(why_not_assurable, goal.limits)):
        return
    assured = goal.at_assurance(settings.assurance or USUAL_ASSURANCE)
    exact = assured.on(tally)
    if settings.assurance or exact.shortfall(table.counts)[plain.choose(table.counts)]:
        yield exact.contested(table)
        yield from (found.unsettled for found in assured_ranges(assured.limits, table))
