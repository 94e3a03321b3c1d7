"""Each challenger's gains, and who changes sides."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cutline.analyses.comparison.compute import Comparison
from cutline.analyses.comparison.verdicts import BETTER, CANNOT_TELL, INFEASIBLE, WORSE
from cutline.analyses.counts.real_counts import with_real_counts
from cutline.analyses.decision.charts import ticks_of
from cutline.analyses.predictions.compute import only_predictions
from cutline.analyses.verdict.advice import closest_comparison, compared_as_advised
from cutline.analyses.verdict.challengers import the_gain, what_is_ruled_out
from cutline.analyses.verdict.leaks import who_is_set_aside
from cutline.core import formatting
from cutline.core.metric import find_metric
from cutline.render.columns import COUNT, DECIMAL_GAIN, MONEY_GAIN, NUMBER, P_VALUE, PERCENT, PERCENT_GAIN, TEXT, Column
from cutline.render.section import Grid, Presentation, Remark, Rows, Section, needs, table
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.render.canvas import Canvas
    from cutline.result import Evaluation


_STANDINGS = {
    BETTER: ("beats {}", "beat {}"),
    CANNOT_TELL: ("cannot be told from {}", "cannot be told from {}"),
    WORSE: ("does worse than {}", "do worse than {}"),
    INFEASIBLE: ("does not meet the limits", "do not meet the limits"),
}


@table(
    "two models or more",
    champion=TEXT,
    challenger=TEXT,
    roc_auc_gain=DECIMAL_GAIN.headed("AUC gain"),
    profit_gain=MONEY_GAIN.headed("profit gain, cutoffs as they stand"),
    recall_gain=PERCENT_GAIN,
    specificity_gain=PERCENT_GAIN,
    measure=TEXT,
    gain=NUMBER,
    verdict=TEXT,
    adjusted_p=P_VALUE,
    rows_needed=Column(formatting.rough_count),
    largest_cases_share=PERCENT.headed("share of the gain in five cases"),
)
def comparisons(result: Evaluation) -> Rows:
    """Each challenger's gains over the champion, and the verdict."""
    for comparison in result.comparisons:
        elsewhere = ("swap_sets", "selection", "withheld", "attainable_gain")
        yield {key: value for key, value in vars(comparison).items() if key not in elsewhere}


@table(
    "two scores, and a cutoff for each",
    challenger=TEXT,
    basis=TEXT,
    swap=TEXT,
    unlabelled=COUNT.headed("and with no outcome"),
    bad_rate_by_stake=PERCENT,
    tipping_bad_rate=PERCENT,
    profit_change=MONEY_GAIN.headed("change in profit"),
)
def swap_sets(result: Evaluation) -> Rows:
    """Who comes in and who goes out, at the chosen cutoffs and at equal approval rate, and what that changes."""
    for comparison in result.comparisons:
        for swaps in comparison.swap_sets:
            for side, rows, tipping in (("in", swaps.swap_in, swaps.tipping_bad_rate), ("out", swaps.swap_out, None)):
                reachable = tipping if tipping is not None and 0 <= tipping <= 1 else None
                row = {
                    "challenger": comparison.challenger,
                    "basis": swaps.basis,
                    "swap": side,
                    **{key: value for key, value in vars(rows).items() if key != "cases"},
                    "tipping_bad_rate": reachable,
                    "profit_change": rows.profit if side == "in" or not rows.profit else -rows.profit,
                }
                yield with_real_counts(result, row)


def challengers(canvas: Canvas, result: Evaluation) -> str:
    """Each challenger's gain over the champion, in the measure that the verdict rests on."""
    view = canvas.view
    found = [c for c in result.comparisons if c.challenger in view.models and c.gain.value is not None]
    measure = needs(found, "a challenger whose gain is defined")[0].measure
    found = [c for c in found if c.measure == measure]
    canvas.rows([view.labels[c.challenger] for c in found])
    canvas.x(
        f"gain in {view.heading(measure)}", formatting.tick if measure == "roc_auc" else ticks_of(find_metric(measure))
    )
    for row, comparison in enumerate(found):
        canvas.intervals({row: comparison.gain}, view.pens[comparison.challenger])
    canvas.ax.update_datalim([(0, 0)])
    canvas.upright(0, "no gain")
    return f"Gain over {view.labels[found[0].champion]}, with its {result.settings.level} interval"


def _who_changes(view: View, comparison: Comparison) -> str:
    if not comparison.swap_sets:
        return ""
    swaps, words = comparison.swap_sets[0], view.words
    new, old = view.labels[comparison.challenger], view.labels[comparison.champion]
    sides = (swaps.swap_in, words.passing, words.flagging), (swaps.swap_out, words.flagging, words.passing)
    said: list[str] = []
    for side, verb, other in sides if words.counts_passed else sides[::-1]:
        rate = "" if side.events is None else f" ({formatting.percent(side.bad_rate.value)} of them {words.events})"
        if side.rows:
            real = with_real_counts(view.result, vars(side))
            rate = "" if view.settings.prevalence else rate
            many = "a few" if (rows := real.get("counted_rows", side.rows)) is None else formatting.count(rows)
            said.append(f"{verb.do} {many} whom {'it' if said else old} {other.does}{rate}")
    blank = [
        f"{verb.do} {formatting.count(side.unlabelled)}"
        for side, verb in ((swaps.swap_in, words.passing), (swaps.swap_out, words.flagging))
        if side.unlabelled
    ]
    more = f" Of the rows with no outcome, {new} would newly {' and '.join(blank)}." if blank else ""
    known = f"{new} would {', and '.join(said)}." if said else ""
    return (known + more).strip() or f"{new} and {old} decide every case alike."


def _lead(view: View, result: Evaluation) -> str:
    champion, said = result.comparisons[0].champion, list[str]()
    able = [view.labels[name] for name, policy in result.policies.items() if policy.feasible]
    if able and not result.selected and champion in result.policies and not result.policies[champion].feasible:
        return f"At these cutoffs, {view.labels[champion]} breaks the limits, unlike {formatting.series(able, 3)}."
    for verdict, phrases in _STANDINGS.items():
        if standing := [c.challenger for c in result.comparisons if c.verdict == verdict]:
            names = [view.labels[name] if said or n else view.opener(name) for n, name in enumerate(standing)]
            phrase = phrases[len(names) > 1].format("it" if said else view.labels[champion])
            said.append(f"{formatting.series(names, 3)} {phrase}")
    return f"{'; '.join(said)}."


def _at_most(view: View, result: Evaluation, rival: Comparison) -> str:
    ruled_out = what_is_ruled_out(result, rival) if rival.verdict == CANNOT_TELL else ""
    if ruled_out and len(result.comparisons) > 1:
        return f"For {view.labels[rival.challenger]}, {ruled_out[0].lower()}{ruled_out[1:]}"
    return ruled_out


def _the_basis(result: Evaluation) -> str:
    if compared_as_advised(result):
        return ""
    return "That is at one cutoff each, the given one if there is one. The advice also weighs the other options."


def _the_verdict(result: Evaluation, comparison: Comparison) -> str:
    """Where the champion breaks the limits, `better` says only that the challenger does not, whatever its gain."""
    champion = result.policies.get(comparison.champion)
    by_limits = comparison.verdict == BETTER and champion is not None and not champion.feasible
    return "meets the limits" if by_limits else comparison.verdict


def _section(view: View, result: Evaluation) -> Iterator[Section]:
    rival = closest_comparison(result)
    if rival is None or rival.gain.value is None or not result.both_classes:
        return
    if only_predictions(result.settings, result.models):  # which have a section of their own
        return
    # The gain that the verdict rests on is of the measure's own type.
    style = formatting.signed(view.common[rival.measure].style)
    judged = comparisons.typed(gain=Column(style, _heading(view, rival)))
    ranking = ["roc_auc_gain"] if result.scored and rival.measure != "roc_auc" else []
    verdicts = {c.challenger: _the_verdict(result, c) for c in result.comparisons}
    rows = [row | {"verdict": verdicts[row["challenger"]]} for row in view.rows(comparisons)]
    grids = view.grid(judged, ["challenger", "verdict", "gain", *ranking], rows=rows, intervals=("gain", *ranking))
    rest = (
        ["profit_gain"] if result.settings.payoff and any(c.profit_gain != c.gain for c in result.comparisons) else []
    )
    rest += ["recall_gain", "specificity_gain", "adjusted_p", "largest_cases_share"]
    title = f"More figures against {view.labels[rival.champion]}"
    grids += view.sideways(comparisons, view.by_model(comparisons, "challenger"), rest, title)
    said = [
        f"{c.challenger} against {c.champion}: {verdicts[c.challenger]}, at {the_gain(result, c)}."
        for c in result.comparisons
    ]
    lead = [_lead(view, result), who_is_set_aside(result), _at_most(view, result, rival), _the_basis(result)]
    yield Section(
        "Challengers",
        " ".join(filter(None, lead)),
        view.draw(challengers),
        grids + _swap_grids(view.about(rival.challenger)),
        result.methods["comparison"],
        summary=[" ".join(said)] if len(said) > 1 and result.scored else [],
    )


def _heading(view: View, comparison: Comparison) -> str:
    return "gain" if comparison.measure == "profit" else f"gain in {view.heading(comparison.measure)}"


def _swap_grids(view: View) -> list[Grid]:
    words = view.words
    sides = {"in": f"newly {words.passing.done}", "out": f"newly {words.flagging.done}"}
    rows = [row | {"swap": sides[row["swap"]], "event_rate": row["bad_rate"]} for row in view.rows(swap_sets)]
    if not words.counts_passed:  # those who review or refer look first at whom they would newly flag
        rows.sort(key=lambda row: (row["basis"], row["swap"] != sides["out"]))
    note = "The two changes add up to the gain on these rows."
    rate = "bad_rate" if words.counts_passed else "event_rate"
    name = view.heading(rate)
    note += f" The swap gains while the {name} of the {sides['in']}, by stake, stays under the tipping rate."
    stakes = {
        "bad_rate_by_stake": PERCENT.headed(f"{name} by stake"),
        "tipping_bad_rate": PERCENT.headed(f"tipping {name}"),
    }
    sizes = ["rows", "unlabelled"] if view.result.unlabelled else ["rows"]
    return view.grid_each(
        swap_sets.typed(**stakes),
        ["basis", "swap", *sizes, rate, "exposure", "profit_change", *stakes],
        "Swap sets of",
        rows=(row for row in rows if row["rows"] or row["unlabelled"]),
        intervals=(rate,),
        note=note if view.settings.payoff else "",
    )


def _remarks(view: View, result: Evaluation) -> Iterator[Remark]:
    if (rival := closest_comparison(result._eligible)) and compared_as_advised(result):
        yield Remark("Who changes", _who_changes(view, rival), essential=False)


PRESENTATION = Presentation(
    sections=(_section,), tables=(comparisons, swap_sets), charts=(challengers,), remarks=_remarks
)
