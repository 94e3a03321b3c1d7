"""Where outcomes are missing, and what hangs on them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cutline.analyses.unlabelled.stress import MULTIPLES
from cutline.analyses.unlabelled.wording import passed_by, the_stresses, unseen_ranges, what_is_passed
from cutline.analyses.verdict.advice import advised_policy
from cutline.core import formatting
from cutline.render.columns import COUNT, MONEY, PERCENT, SCORE, TEXT
from cutline.render.section import ASSUMED, BLIND_SPOTS, Presentation, Remark, Rows, Section, table
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation


_PROFITS = {f"profit_at_{multiple}x": MONEY.headed(f"whole book at {multiple}x odds") for multiple in MULTIPLES}


@table(
    "rows without an outcome",
    policy=TEXT,
    unlabelled_passed=COUNT.headed("passed, no outcome"),
    unlabelled_flagged=COUNT.headed("flagged, no outcome"),
    unseen_risky=SCORE.headed("unseen beyond, risky side"),
    unseen_safe=SCORE.headed("unseen beyond, safe side"),
    unseen_middle=SCORE.headed("unseen from, in the middle"),
    like_bad_rate=PERCENT.headed("rate among their like"),
    tipping_bad_rate=PERCENT.headed("rate at which they stop paying"),
    **_PROFITS,
)
def unlabelled(result: Evaluation) -> Rows:
    """Each model's unseen ranges, and what each policy does with the rows that have no outcome."""
    for name, model in result.models.items():
        if (found := model.missing_outcomes) is None:
            continue
        cutoffs = {unseen.side: unseen.cutoff for unseen in found.unseen}
        edges = {f"unseen_{side}": cutoffs.get(side) for side in ("risky", "safe", "middle")}
        if not model.policy:
            yield {"model": name, **edges}
        for role, policy in model._roles:
            passed = found.at(policy.cutoff)
            stresses = passed.stresses if passed else ()
            profits = {key: stress.profit for key, stress in zip(_PROFITS, stresses, strict=False)}
            yield {
                "model": name,
                **edges,
                "policy": role,
                "cutoff": policy.cutoff,
                "unlabelled_passed": policy.unlabelled_passed,
                "unlabelled_flagged": policy.unlabelled_flagged,
                "like_bad_rate": stresses[0].unlabelled_bad_rate if stresses else None,
                "tipping_bad_rate": passed.tipping_bad_rate if passed else None,
                **{key: profits.get(key) for key in _PROFITS},
            }


def _the_passed(view: View, result: Evaluation) -> tuple[str, str]:
    passed = passed_by(result, view.lead, advised_policy(result, view.lead))
    return what_is_passed(result, passed, view.opener(view.lead)), the_stresses(result, passed)


def _section(view: View, result: Evaluation) -> Iterator[Section]:
    if not result.unlabelled:
        return
    share = formatting.percent(result.unlabelled / (result.unlabelled + result.rows))
    said = [f"There is no outcome for {formatting.plural(result.unlabelled, 'row')} ({share})."]
    said += [*unseen_ranges(result, view.lead), *_the_passed(view, result)]
    keys = ["policy", "cutoff", *unlabelled.columns]
    rows = [(view.labels[row["model"]], row) for row in view.rows(unlabelled)]
    grids = view.sideways(unlabelled, rows, keys, folded=False)
    yield Section("Rows with no outcome", " ".join(filter(None, said)), grids=grids, note=result.methods["unlabelled"])


def _remarks(view: View, result: Evaluation) -> Iterator[Remark]:
    if not result.unlabelled:
        return
    rate = view.words.pass_rate if view.words.counts_passed else f"number {view.words.flagging.done}"
    yield Remark(
        ASSUMED,
        f"The {rate} also counts {formatting.plural(result.unlabelled, 'row')} with no outcome; "
        "figures that need an outcome leave them out.",
    )
    passed, stressed = _the_passed(view, result)
    if stressed:
        yield Remark("Rows with no outcome", f"{passed} {stressed}", essential=False)
    if result.selected:
        yield Remark(
            BLIND_SPOTS, "A score ranks less well among the rows that it selected than among all of them.", False
        )


PRESENTATION = Presentation(sections=(_section,), tables=(unlabelled,), remarks=_remarks)
