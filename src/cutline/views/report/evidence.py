"""The parts below the first screen, in order. A part that does not apply yields nothing."""

from collections.abc import Callable, Iterator

from cutline.core import figures
from cutline.findings.words import words_for
from cutline.results.evaluation import Result
from cutline.views import context, tables
from cutline.views.charts.cast import shortened
from cutline.views.charts.groups import largest
from cutline.views.report import conclusions
from cutline.views.report.blocks import MOST_ROWS, Kit, Part
from cutline.views.report.opening import closest_contest, rate_keys

Parts = Iterator[Part]
_PARTS: list[Callable[[Kit, Result], Parts]] = []
_MOST_COLUMNS = 6
_SMALL = "Grey rows have too few events or non-events to judge."
part = _PARTS.append


def evidence(kit: Kit, result: Result) -> list[Part]:
    return [found for make in _PARTS for found in make(kit, result)]


def _drawn(kit: Kit, rows: tables.Rows, key: str = "model") -> list[tables.Row]:
    return [row for row in rows if row[key] in kit.cast.models]


@part
def _scores(kit: Kit, result: Result) -> Parts:
    rows = _drawn(kit, tables.policies(result))
    matrix, rates = result.kind == "matrix", "accuracy* recall* precision* specificity* f1* mcc*"
    which = "" if matrix else "policy " * (len({row["policy"] for row in rows}) > 1) + "cutoff"
    found = kit.table("Counts", rows, f"model {which} tp fp fn tn") + kit.table("Rates", rows, f"model {which} {rates}")
    pictures = [picture for name in kit.foremost(4) for picture in kit.about(name).pictures("scores")]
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
    if len(result.models[kit.cast.lead].strategy) < 2:
        return
    chosen = {(name, policy.cutoff) for name, policy in result.policies.items()}
    rows = (
        row | {"tone": "chosen" if (row["model"], row["cutoff"]) in chosen else "aside" * (row["allowed"] is False)}
        for row in tables.strategy(result)
    )
    keys = "approval_rate cutoff bad_rate bad_rate_by_amount exposure loss profit allowed"
    found = kit.tables("Every 5% with", rows, keys, "Figures are those on these rows.")
    yield Part("Strategy", conclusions.the_trade(kit.cast, result), (), found, context.the_choice(result))


@part
def _challengers(kit: Kit, result: Result) -> Parts:
    rival = closest_contest(result)
    if rival is None or rival.gain.value is None:
        return
    rows = _drawn(kit, tables.comparisons(result), "challenger")
    for row in rows:  # a rough forecast, so two digits
        row["rows_needed"] = row["rows_needed"] and float(f"{row['rows_needed']:.2g}")
    auc = "roc_auc_gain*" * (result.kind != "matrix")
    found = kit.table("", rows, f"challenger verdict profit_gain* {auc} recall_gain* specificity_gain* rows_needed")
    words = words_for(result.settings)
    sides = {"in": f"newly {words.passing.done}", "out": f"newly {words.flagging.done}"}
    swaps = [row | {"model": row["challenger"], "swap": sides[row["swap"]]} for row in tables.swap_sets(result)]
    note = f"Profit is what {words.passing.doing} those rows earns over {words.flagging.doing} them."
    keys = "basis swap rows event_rate* exposure profit tipping_bad_rate"
    rated = (row | {"event_rate": row["bad_rate"]} for row in swaps)
    found += kit.about(rival.challenger).tables("Swap sets of", rated, keys, note * bool(result.settings.payoff), 6)
    yield Part("Challengers", conclusions.the_contest(kit.cast, result), kit.pictures("challengers"), found)


@part
def _sensitivity(kit: Kit, result: Result) -> Parts:
    if result.sensitivity and (pictures := kit.pictures("sensitivity")):
        assumed, alone = result.sensitivity.ratio, len(result.sensitivity.scenarios[0].models) == 1
        rows = [row | {"tone": "chosen" * (row["ratio"] == assumed)} for row in tables.sensitivity(result)]
        keys = f"ratio {'model' * (not alone)} {'cutoff' * (result.kind != 'matrix')} approval_rate profit"
        found = kit.table("The best policy at each ratio", (row for row in rows if row["winner"]), keys)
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
        pictures = [picture for name in kit.foremost(2) for picture in kit.about(name).pictures("grades")]
        yield Part("Grades", conclusions.the_grades(kit.cast, result), pictures, found)


@part
def _segments(kit: Kit, result: Result) -> Parts:
    columns = result.settings.by
    rows = [row | {"tone": "aside" * row["small"]} for row in tables.segments(result)]
    keys = f"group rows roc_auc predicted observed {rate_keys(kit)} approval_ratio profit profit_gain"
    for column in columns[:_MOST_COLUMNS]:
        groups = result.segments[column]
        shown = {group.group for group in largest(groups, MOST_ROWS)}
        own = [row for row in rows if row["column"] == column and row["group"] in shown]
        reference = shortened(next(group.group for group in groups if group.reference))
        notes = [
            f"The {len(shown)} largest of {figures.count(len(groups))} groups." * (len(groups) > len(shown)),
            f"The approval ratio is against {reference}." * bool(result.policies),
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
    keys = f"period rows roc_auc predicted observed {rate_keys(kit)} profit psi shifted"
    note = f"The latest {len(latest)} periods. " * (len(latest) < len(result.periods))
    found = kit.tables("Periods under", rows, keys, note + _SMALL * any(row["small"] for row in rows), 3)
    pictures = kit.pictures("periods", "period_stability")
    yield Part("Over time", conclusions.the_periods(kit.cast, result.periods), pictures, found)
