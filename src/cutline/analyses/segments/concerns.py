"""Which groups and periods are at fault, for the tables and the charts alike."""

from collections.abc import Sequence

from cutline.analyses.segments import faults
from cutline.analyses.segments.findings import CLAIMS
from cutline.analyses.segments.records import Segment
from cutline.analyses.stability.compute import ENOUGH_SCORES
from cutline.core import formatting
from cutline.render.section import Concern
from cutline.render.view import View


def the_periods(view: View, periods: Sequence[Segment]) -> str:
    reference, name = next(period.group for period in periods if period.reference), view.labels[view.lead]
    reference = "the baseline" if view.settings.monitored else reference
    if shifted := sorted(faults.shifted(view.result, view.lead), key=lambda fault: -fault.gravity):
        listed = formatting.series((f"{fault.group} ({fault.figures})" for fault in shifted), 4)
        return f"Against {reference}, the scores of {name} shifted in {listed}."
    if sum(period.enough_for_stability for period in periods) < 2:
        return f"Too few periods have the {ENOUGH_SCORES} rows that it takes to test the scores for a shift."
    return f"Against {reference}, no period shows a notable shift in the scores of {name}."


def concerns_of(view: View, name: str, column: str) -> dict[str, Concern]:
    """The gravest fault of each group that has one."""
    result, label = view.result, view.labels[name]
    found = [(fault, f"{label} {claim} {fault}.") for kind, claim in CLAIMS.items() for fault in kind(result, name)]
    for fault in faults.misjudged(result, name, by_the_economy=True):
        said = f"The risk was not as {label} predicted in {fault}, but the economy could explain that."
        found.append((fault._replace(gravity=fault.gravity / 10), said))
    if shifted := list(faults.shifted(result, name)):
        said = the_periods(view.about(name), result.periods)
        found += [(fault, said) for fault in shifted]
    own = sorted((each for each in found if each[0].column == column), key=lambda each: each[0].gravity)
    return {fault.group: Concern(said, fault.gravity) for fault, said in own}


def worst_and_preferred(view: View, column: str, preferred: Sequence[Segment], most: int | None) -> list[Segment]:
    """So many groups at most: those with a concern, and then the preferred ones."""
    concerns = concerns_of(view, view.lead, column)
    worst = [group for group in view.result.segments[column] if group.group in concerns]
    worst.sort(key=lambda group: -concerns[group.group].gravity)
    return [*worst, *(group for group in preferred if group.group not in concerns)][:most]


def largest_first(groups: Sequence[Segment]) -> list[Segment]:
    return sorted(groups, key=lambda group: -group.weight)
