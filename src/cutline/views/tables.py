"""Every table of a result as rows of plain values and estimates, for data frames, the terminal and the page."""

from collections.abc import Callable, Iterator
from typing import Any

from cutline.core.optimism import Best
from cutline.core.payoff import CELLS
from cutline.core.policy import Policy
from cutline.results.evaluation import Result, Segment
from cutline.results.monitoring import MonitorResult

Row = dict[str, Any]
Rows = Iterator[Row]
Maker = Callable[[Any], Rows]
TABLES: dict[str, Maker] = {}
NEEDS: dict[str, str] = {}
_PROBABILITY = "a score that is a probability"


def table(needs: str = "") -> Callable[[Maker], Maker]:
    """Register a table under the function's name, with what it `needs`. Its docstring is its entry in the manual."""

    def register(rows: Maker) -> Maker:
        TABLES[rows.__name__] = rows
        if needs:
            NEEDS[rows.__name__] = needs
        return rows

    return register


def _cells(policy: Policy) -> Row:
    return {"cutoff": policy.cutoff, **{cell: getattr(policy, cell) for cell in CELLS}, **policy.metrics}


@table()
def models(result: Result) -> Rows:
    """Each model at the policy that it is judged at. Profit is honest where the cutoff was chosen."""
    for name, model in result.models.items():
        row: Row = {"model": name, "roc_auc": model.ranking.roc_auc}
        if policy := model.policy:
            row |= _cells(policy) | {"profit": policy.expected_profit}
            row["allowed"] = policy.feasible if result.settings.limits else None
        yield row | {"probabilities": model.risk_levels and model.risk_levels.conclusion.brief}


@table()
def policies(result: Result) -> Rows:
    """Every metric at each given cutoff, at the best one and at the two baselines."""
    for name, model in result.models.items():
        found = [*(("given", policy) for policy in model.at_cutoffs), ("best", model.best), ("nearest", model.nearest)]
        for role, policy in found:
            if policy:
                yield {"model": name, "policy": role, **_cells(policy), **_honest(policy)}
    for name, baseline in result.baselines.items():
        yield {"model": None, "policy": name, **_cells(baseline)}


def _honest(policy: Policy) -> Row:
    if not isinstance(policy, Best):
        return {}
    return {
        "honest_profit": policy.honest_profit,
        "cutoff_low": policy.cutoff_range[0],
        "cutoff_high": policy.cutoff_range[1],
    }


@table()
def ranking(result: Result) -> Rows:
    """AUC and the other ranking measures."""
    return ({"model": name, **vars(model.ranking)} for name, model in result.models.items())


@table("scores")
def deciles(result: Result) -> Rows:
    """Event rate, capture and lift in each tenth of the rows, the riskiest first."""
    return ({"model": name, **vars(row)} for name, model in result.models.items() for row in model.deciles)


@table("scores")
def strategy(result: Result) -> Rows:
    """The passed book at every 5% of approval, more finely for a rare event, and at the best and given cutoffs."""
    for name, model in result.models.items():
        for row in model.strategy:
            yield {"model": name, **vars(row), "allowed": row.allowed if result.settings.limits else None}


@table("two models or more")
def comparisons(result: Result) -> Rows:
    """Each challenger's gains over the champion, and the verdict."""
    for comparison in result.comparisons:
        yield {key: value for key, value in vars(comparison).items() if key != "swap_sets"}


@table("two scores, and a cutoff for each")
def swap_sets(result: Result) -> Rows:
    """Who comes in and who goes out, at the chosen cutoffs and at equal approval rate."""
    for comparison in result.comparisons:
        for swaps in comparison.swap_sets:
            for side, rows, tipping in (("in", swaps.swap_in, swaps.tipping_bad_rate), ("out", swaps.swap_out, None)):
                reachable = tipping if tipping is not None and 0 <= tipping <= 1 else None
                yield {
                    "challenger": comparison.challenger,
                    "basis": swaps.basis,
                    "swap": side,
                    **vars(rows),
                    "tipping_bad_rate": reachable,
                }


@table("a payoff under which both kinds of mistake cost")
def sensitivity(result: Result) -> Rows:
    """Each model's cutoff and profit, and the winner, at other ratios of loss to gain."""
    for scenario in result.sensitivity.scenarios if result.sensitivity else ():
        for name, outcome in scenario.models.items():
            yield {"ratio": scenario.ratio, "model": name, **vars(outcome), "winner": scenario.winner == name}


@table(_PROBABILITY)
def decision_curve(result: Result) -> Rows:
    """Net benefit, with its interval, at each threshold probability."""
    for name, model in result.models.items():
        if curve := model.decision_curve:
            keys = ("threshold", "net_benefit", "net_benefit_low", "net_benefit_high", "flag_everyone")
            for row in zip(curve.threshold, curve.net_benefit, curve.low, curve.high, curve.flag_everyone, strict=True):
                yield {"model": name, **dict(zip(keys, row, strict=True))}


@table("a follow_up")
def triage(result: Result) -> Rows:
    """The best pass, review and flag policy, given a follow-up test."""
    hidden = ("review_probabilities", *["allowed"] * (not result.settings.limits))
    for name, model in result.models.items():
        if model.triage:
            yield {"model": name, **{k: v for k, v in vars(model.triage).items() if k not in hidden}}


@table(_PROBABILITY)
def calibration(result: Result) -> Rows:
    """The conclusion on each model's probabilities, and the figures behind it."""
    for name, model in result.models.items():
        if model.calibration and model.risk_levels:
            yield {"model": name, "probabilities": model.risk_levels.conclusion.brief, **vars(model.calibration)}


@table(_PROBABILITY)
def reliability(result: Result) -> Rows:
    """Predicted against observed rates, in quantile bins."""
    for name, model in result.models.items():
        for found in model.risk_levels.bins if model.risk_levels else ():
            row = dict(vars(found))
            yield {"model": name, "from_probability": row.pop("low"), "to_probability": row.pop("high"), **row}


@table(f"a payoff and {_PROBABILITY}")
def face_value(result: Result) -> Rows:
    """What acting on the probabilities earns, as they stand and recalibrated; expected against realised loss."""
    for name, model in result.models.items():
        if found := model.face_value:
            yield {
                "model": name,
                "face_value_profit": found.profit,
                "recalibrated_profit": found.recalibrated_profit,
                "miscalibration_cost": found.cost,
                "per_case_gain": model.per_case and model.per_case.gain,
                "expected_loss": found.expected_loss,
                "realised_loss": found.realised_loss,
            }


@table("grade or grade_edges")
def grades(result: Result) -> Rows:
    """The back-test of each rating grade."""
    for name, model in result.models.items():
        for grade in model.grades:
            yield {"model": name, **vars(grade), "order": "inverted" if grade.inversion_p is not None else None}


@table("by")
def segments(result: Result) -> Rows:
    """Each model in each group: ranking, calibration, the portfolio's cutoff, disparity and share of the gain."""
    return (row for column in result.settings.by for row in _groups(column, result.segments[column]))


@table("date")
def periods(result: Result) -> Rows:
    """The same for each period, with the stability of the scores."""
    return _groups(result.settings.date or "", result.periods)


def _groups(column: str, groups: tuple[Segment, ...]) -> Rows:
    for group in groups:
        for name, model in group.models.items():
            row: Row = {
                "column": column,
                "group": group.group,
                "model": name,
                "rows": group.rows,
                "events": group.events,
            }
            row |= {"small": group.small, "reference": group.reference, "roc_auc": model.ranking.roc_auc}
            for key in ("predicted", "observed", "observed_over_expected", "brier") if model.calibration else ():
                row[key] = getattr(model.calibration, key)
            if model.policy:
                cells = _cells(model.policy)
                row |= {
                    k: cells[k]
                    for k in (*CELLS, "approval_rate", "bad_rate", "recall", "false_positive_rate", "profit")
                }
                row |= {"approval_ratio": model.approval_ratio, "profit_gain": model.profit_gain}
            if model.stability:
                row |= {key: getattr(model.stability, key) for key in ("psi", "critical_value", "shifted")}
                row["approval_change"] = model.approval_change
            yield row


def checks(result: MonitorResult) -> Rows:
    """Each monitoring check: the figure in the baseline and now, and whether it is an alarm."""
    return (dict(vars(check)) for check in result.checks)


def stability(result: MonitorResult) -> Rows:
    """The share of rows in each of the baseline's score bins, then and now."""
    for name, drift in result.drift.items():
        before, after = drift.baseline.counts, drift.stability.distribution.counts
        for label, old, new in zip(drift.baseline.labels, before, after, strict=True):
            if old or new:
                yield {
                    "model": name,
                    "scores": label,
                    "baseline_share": old / sum(before),
                    "current_share": new / sum(after),
                }


@table()
def findings(result: Result | MonitorResult) -> Rows:
    """Every finding, with its code, severity and advice."""
    return (dict(vars(finding)) for finding in result.findings)


MONITORING_TABLES: dict[str, Maker] = {f.__name__: f for f in (checks, stability, findings)}
