"""The search for weak slices among the inputs, for each model."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.analyses.base import Analysis, Fields, Run
from cutline.analyses.slices.wording import bearing_slices, the_slice
from cutline.core import formatting
from cutline.core.finding import Claim, Findings, Messages
from cutline.core.parsing import quoted

if TYPE_CHECKING:
    from cutline.result import Evaluation

finding = Findings()


def _for_table(run: Run) -> Fields:
    if not (run.settings.inputs and 0 < run.champion.tally.whole.rate < 1):
        return {}
    from cutline.analyses.slices.weak_slices import find_slices

    slices, search = find_slices(run)
    return {"slices": slices, "slice_search": search}


@finding(
    "warning",
    "Check that it is known when the decision is made. If not, leave it out of the model and of inputs. If it is, "
    "every model should use it.",
)
def input_leaks_outcome(result: Evaluation) -> Messages:
    """An input all but gives away the outcome."""
    if leaks := result.slice_search and result.slice_search.leaks:
        inputs = formatting.series(map(quoted, leaks))
        said = (
            f"The inputs {inputs} look like leaks: each" if leaks[1:] else f"The input {inputs} looks like a leak: it"
        )
        yield f"{said} all but gives away the outcome."


@finding("warning", "Refit the model with these inputs, or confirm a special rule for those rows on fresh data.")
def weak_slice(result: Evaluation) -> Messages:
    """The recommended model gets the risk of some rows wrong by enough to change its decisions."""
    for found in bearing_slices(result)[:1]:
        yield Claim(the_slice(result, found), found.model)


def _methods(result: Evaluation) -> dict[str, str]:
    if result.slice_search is None:
        return {}
    return {
        "slices": "A slice is one or two conditions on the inputs: either side of a round number, a label, or a "
        "missing value. Its count of events is tested against a smooth curve in the score, and then against the other "
        "rows with the same scores (Mantel-Haenszel, allowing for weights and ids). Both tests must pass Bonferroni's "
        "bound for all the slices and models. Each slice is removed before the next is sought, and its excess is "
        "shrunk for having been picked. Money is never tested: it is the excess times the slice's mean amount."
    }


SLICES = Analysis("slices", for_table=_for_table, findings=finding, methods=_methods)
