"""From a run's inputs to each model's slices. Loaded only when there are inputs."""

from cutline.analyses.base import Run
from cutline.analyses.slices.conditions import MOST_NAMED_LABELS, CodedInput, coded
from cutline.analyses.slices.expectation import RankedRows
from cutline.analyses.slices.leaks import is_leak
from cutline.analyses.slices.measuring import measured
from cutline.analyses.slices.records import Slice, SliceSearch
from cutline.analyses.slices.sample import Searched
from cutline.analyses.slices.search import Search, detectable_share
from cutline.core.arrays import parallel
from cutline.core.cases import Cases
from cutline.core.estimate import tidy
from cutline.core.parsing import quoted
from cutline.core.progress import doing
from cutline.core.round_numbers import to_digits
from cutline.core.row_values import COUNT
from cutline.core.rows import Grouping

_LABELS_IN_ALL = 1_000


def find_slices(run: Run) -> tuple[tuple[Slice, ...], SliceSearch]:
    searched = Searched.of(run.source, len(run.settings.inputs))
    cases = searched.cases
    inputs = _coded_inputs(cases)
    ranked = {name: RankedRows.of(cases, name) for name in run.models}
    leaks: list[CodedInput] = []
    if cases.event.any() and not cases.event.all():
        counted = [rows.unweighted for rows in ranked.values()]
        leaks = [each for each in inputs if is_leak(each, counted, searched)]
    alpha = (1 - float(run.settings.confidence)) / len(ranked)
    search = Search([each for each in inputs if each not in leaks], alpha)
    count, all_rows = cases.row_values.columns.get(COUNT), float(run.champion.tally.whole.rows)
    slices: list[Slice] = []
    candidates, detectable = {}, {}
    for name, rows in ranked.items():
        doing(f"Searching for weak slices of {quoted(name)}")
        proposals = search.first_proposals(rows)
        share = detectable_share(rows, proposals.critical) if proposals.weighed else None
        candidates[name], detectable[name] = proposals.weighed, share and tidy(to_digits(share * all_rows, 2))
        if found := list(search.slices(rows, proposals)):
            rule = run.advised[name].rule if name in run.advised else None
            own = measured(found, run.models[name], searched, rows, rule)
            slices += sorted(own, key=lambda each: (-abs(each.money or 0), -abs(each.excess)))
    sampled_rows = tidy(cases.size if count is None else count.sum()) if searched.is_sample else None
    return tuple(slices), SliceSearch(
        candidates=candidates[run.champion.name],
        detectable_rows=detectable,
        leaks=tuple(each.name for each in leaks),
        sampled_rows=sampled_rows,
    )


def _coded_inputs(cases: Cases) -> list[CodedInput]:
    with_labels = sum(isinstance(column, Grouping) for column in cases.inputs.values())
    most_labels = min(MOST_NAMED_LABELS, _LABELS_IN_ALL // max(with_labels, 1))
    count = cases.row_values.columns.get(COUNT)

    def one(name: str) -> CodedInput:
        return coded(name, cases.inputs[name], count, most_labels, cases.valuation.rows_per_id or 1)

    return parallel(one, cases.inputs, size=cases.size)
