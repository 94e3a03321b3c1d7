"""The parts below the first screen, in order. A part that does not apply yields nothing."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from cutline.core import figures
from cutline.core.metric import PROFIT
from cutline.findings.advice import closest_contest
from cutline.findings.words import words_for
from cutline.results.evaluation import Result
from cutline.views import context, tables
from cutline.views.charts.cast import shortened
from cutline.views.charts.groups import largest
from cutline.views.charts.ranking import both_classes
from cutline.views.columns import strategy_keys
from cutline.views.report import conclusions
from cutline.views.report.blocks import MOST_ROWS, Kit, Part

Parts = Iterator[Part]
_PARTS: list[Callable[[Kit, Result], Parts]] = []
_MOST_COLUMNS = 6
_SMALL = "Grey rows have too few events or non-events to judge."
part = _PARTS.append


def evidence(kit: Kit, result: Result) -> list[Part]:
    parts = [found for make in _PARTS for found in make(kit, result)]
    if result.kind == "matrix":  # a user's own name never takes a capital, but "table 1" does
        return [replace(each, conclusion=re.sub("^t(?=able |he table )", "T", each.conclusion)) for each in parts]
    return parts


def _drawn(kit: Kit, rows: tables.Rows, key: str = "model") -> list[tables.Row]:
    return [row for row in rows if row[key] in kit.cast.models]


def _rates(kit: Kit) -> str:
    return "approval_rate bad_rate" if kit.cast.lending else "approval_rate recall false_positive_rate"


def _pair(kit: Kit, result: Result) -> list[str]:
    """The leading model, and the one that the verdict sets it against."""
    rival = closest_contest(result)
    return list(dict.fromkeys([kit.cast.lead, *([rival.challenger, rival.champion] if rival else [])]))[:2]


@part
def _scores(kit: Kit, result: Result) -> Parts:
    rows = _drawn(kit, tables.policies(result))
    matrix, rates = result.kind == "matrix", "accuracy* recall* precision* specificity* f1* mcc*"
    which = "" if matrix else "policy " * (len({row["policy"] for row in rows}) > 1) + "cutoff"
    found = kit.table("Counts", rows, f"model {which} tp fp fn tn") + kit.table("Rates", rows, f"model {which} {rates}")
    pictures = [picture for name in _pair(kit, result) for picture in kit.about(name).pictures("scores")]
    if found or pictures:
        yield Part(
            "Counts and rates" if matrix else "Scores", conclusions.at_the_cutoff(kit.cast, result), pictures, found
        )


@part
def _ranking(kit: Kit, result: Result) -> Parts:
    if pictures := kit.pictures("roc", "precision_recall", "gains", "ks"):
        keys = "model roc_auc* gini* ks average_precision partial_auc h_measure"
        found = kit.table("", _drawn(kit, tables.ranking(result)), keys)
        deciles = (row for row in tables.deciles(result) if row["model"] == kit.cast.lead)
        title = f"Deciles of {kit.cast.labels[kit.cast.lead]}"
        found += kit.table(title, deciles, "decile rows events event_rate lift cumulative_capture", folded=True)
        yield Part("Ranking", conclusions.the_ranking(kit.cast, result), pictures, found)


@part
def _strategy(kit: Kit, result: Result) -> Parts:
    if result.kind == "matrix" or not both_classes(result) or not (said := conclusions.the_trade(kit.cast, result)):
        return
    rows = []
    for row in tables.strategy(result):
        policy = result.policies.get(row["model"])
        gap = abs(row["approval_rate"] - float(policy.approval_rate)) if policy else 1.0
        if policy and gap < 1e-9:
            rows.append(row | {"cutoff": policy.cutoff, "tone": "chosen"})
        elif gap > 0.001:  # any closer, and it would look like the policy's row twice
            rows.append(row | {"tone": "aside" * (row["allowed"] is False)})
    keys = f"cutoff {strategy_keys(result.settings)}"
    found = kit.tables("Cutoffs of", rows, keys, "These are apparent figures, exact for these rows.")
    yield Part("Strategy", said, (), found, context.the_choice(result))


@part
def _challengers(kit: Kit, result: Result) -> Parts:
    rival = closest_contest(result)
    if rival is None or rival.gain.value is None or not both_classes(result):
        return
    rows = _drawn(kit, tables.comparisons(result), "challenger")
    gains = {c.challenger: conclusions.profit_gain(c) for c in result.comparisons}
    for row in rows:
        row["profit_gain"] = gains[row["challenger"]]
        row["rows_needed"] = row["rows_needed"] and float(f"{row['rows_needed']:.2g}")  # a rough forecast
    auc = "roc_auc_gain*" * (result.kind != "matrix")
    found = kit.table("", rows, f"challenger verdict profit_gain* {auc} recall_gain* specificity_gain* rows_needed")
    words = words_for(result.settings)
    sides = {"in": f"newly {words.passing.done}", "out": f"newly {words.flagging.done}"}
    swaps = [
        row | {"model": row["challenger"], "swap": sides[row["swap"]]}
        for row in tables.swap_sets(result)
        if row["rows"]
    ]
    note = f"Profit is what {words.passing.doing} those rows earns over {words.flagging.doing} them."
    keys = "basis swap rows event_rate* exposure profit"
    if kit.cast.lending:
        keys = "basis swap rows bad_rate* exposure profit bad_rate_by_stake tipping_bad_rate"
        note += " The swap gains while the bad rate of the newly approved, by stake, stays under the tipping rate."
    rated = (row | {"event_rate": row["bad_rate"]} for row in swaps)
    found += kit.about(rival.challenger).tables("Swap sets of", rated, keys, note * bool(result.settings.payoff), 6)
    said = conclusions.the_contest(kit.cast, result)
    yield Part("Challengers", said, kit.pictures("challengers"), found, result.methods["comparison"])


@part
def _sensitivity(kit: Kit, result: Result) -> Parts:
    if result.sensitivity and both_classes(result) and (pictures := kit.pictures("sensitivity")):
        assumed, alone = result.sensitivity.ratio, len(result.sensitivity.scenarios[0].models) == 1
        rows = [row | {"tone": "chosen" * (row["ratio"] == assumed)} for row in tables.sensitivity(result)]
        keys = f"ratio {'model' * (not alone)} {'cutoff' * (result.kind != 'matrix')} approval_rate profit"
        fixed = result.kind == "matrix" or result.settings.cutoff or result.settings.objective is not PROFIT
        title = "The leader at each ratio, with cutoffs as they stand" if fixed else "The best policy at each ratio"
        found = kit.table(title, (row for row in rows if row["winner"]), keys)
        note = "A lead here is not tested: it may be smaller than the noise." * (not alone)
        yield Part("Other payoffs", conclusions.the_sensitivity(kit.cast, result), pictures, found, note)


@part
def _follow_up(kit: Kit, result: Result) -> Parts:
    keys = "model review_cutoff flag_cutoff passed reviewed flagged recall tests_per_case_found honest_profit*"
    if found := kit.table("", _drawn(kit, tables.triage(result)), keys):
        yield Part("Follow-up test", context.the_triage(result), (), found)


@part
def _rule_per_case(kit: Kit, result: Result) -> Parts:
    if said := conclusions.the_rule_per_case(kit.cast, result):
        note = "Cases differ in their break-even risk, so one cutoff cannot suit them all. Limits are ignored here."
        yield Part("A rule per case", said, note=note)


@part
def _decision_curve(kit: Kit, result: Result) -> Parts:
    if pictures := kit.pictures("decision_curve"):
        words = words_for(result.settings)
        note = (
            f"Net benefit counts the {words.cells['tp']}, less the {words.cells['fp']} at the price that the "
            "threshold implies. The higher line is the better policy."
        )
        yield Part("Decision curve", conclusions.the_net_benefit(kit.cast, result), pictures, note=note)


@part
def _risk_levels(kit: Kit, result: Result) -> Parts:
    if said := conclusions.the_risk_levels(kit.cast, result):
        keys = "model probabilities predicted observed* intercept* slope* brier"
        found = kit.table("", _drawn(kit, tables.calibration(result)), keys)
        keys = "model face_value_profit* recalibrated_profit* miscalibration_cost* expected_loss realised_loss*"
        found += kit.table("The probabilities in money, without limits", _drawn(kit, tables.face_value(result)), keys)
        yield Part("Risk levels", said, kit.pictures("calibration", "reliability"), found)


@part
def _grades(kit: Kit, result: Result) -> Parts:
    keys = "grade rows events predicted observed* break_even_margin light order"
    if found := kit.tables("Back-test of", tables.grades(result), keys, most=3):
        names = [name for name in _pair(kit, result) if name == kit.cast.lead or result.models[name].calibration]
        pictures = [picture for name in names for picture in kit.about(name).pictures("grades")]
        yield Part("Grades", conclusions.the_grades(kit.cast, result), pictures, found)


@part
def _segments(kit: Kit, result: Result) -> Parts:
    columns = result.settings.by
    rows = [row | {"tone": "aside" * row["small"]} for row in tables.segments(result)]
    keys = f"group rows roc_auc predicted observed {_rates(kit)} approval_ratio profit profit_gain"
    for column in columns[:_MOST_COLUMNS]:
        groups = result.segments[column]
        shown = {group.group for group in largest(groups, MOST_ROWS)}
        own = [row for row in rows if row["column"] == column and row["group"] in shown]
        reference = shortened(next(group.group for group in groups if group.reference))
        notes = [
            f"The {len(shown)} largest of {figures.count(len(groups))} groups." * (len(groups) > len(shown)),
            f"The approval ratio is against the group “{reference}”." * bool(result.policies),
            _SMALL * any(row["small"] for row in own),
        ]
        left_out = [shortened(name) for name in columns[_MOST_COLUMNS:] if column == columns[_MOST_COLUMNS - 1]]
        yield Part(
            f"By {shortened(column)}",
            conclusions.the_groups(kit.cast, groups),
            kit.pictures("segments", "segment_auc", by=column),
            kit.tables("Groups under", own, keys, " ".join(filter(None, notes)), max(1, 3 // len(columns))),
            f"This page has no room for the groups of {figures.series(left_out)}." * bool(left_out),
        )


@part
def _periods(kit: Kit, result: Result) -> Parts:
    if len(result.periods) < 2:
        return
    latest = {period.group for period in result.periods[-MOST_ROWS:]}
    rows = [
        row | {"period": row["group"], "tone": "aside" * row["small"]}
        for row in tables.periods(result)
        if row["group"] in latest
    ]
    keys = f"period rows roc_auc predicted observed {_rates(kit)} profit psi shifted"
    note = f"The latest {len(latest)} periods. " * (len(latest) < len(result.periods))
    found = kit.tables("Periods under", rows, keys, note + _SMALL * any(row["small"] for row in rows), 3)
    pictures = kit.pictures("periods", "period_stability")
    yield Part("Over time", conclusions.the_periods(kit.cast, result.periods), pictures, found)
