"""An evaluation in the terminal: one screen, or all of it."""

from cutline.core import figures
from cutline.core.metric import catalogue
from cutline.core.payoff import CELLS
from cutline.findings.verdict import the_gain
from cutline.findings.words import named, the_event, words_for
from cutline.results.evaluation import Result
from cutline.views import context, tables
from cutline.views.columns import strategy_keys
from cutline.views.tables import Row
from cutline.views.text import Page

_MOST_FINDINGS = 6
_ACTION_BOUND = ("approval_rate", "bad_rate", "flag_rate", "flagged", "flagged_per_event")
_BRIEF = ("accuracy", "precision", "recall", "specificity", "f1", "mcc")


def summarise(
    result: Result, *, detail: bool = False, flip: bool = False, width: int = 80, colour: bool = False
) -> str:
    page = Page(result.settings, width, colour)
    page.say(result.verdict, "bold")
    page.say(context.the_triage(result))
    page.say(f"{context.the_rows(result)} {context.the_terms(result)}")
    (_matrices if result.kind == "matrix" else _overview)(page, result, detail)
    if flip:
        _other_side(page, result, detail)
    shown = result.findings
    if not detail and result.kind != "matrix":
        shown = tuple(finding for finding in shown if finding.severity != "info")[:_MOST_FINDINGS]
    page.findings(shown, advice=detail)
    if detail and result.kind != "matrix":
        _evidence(page, result)
    if not detail:
        hidden = len(result.findings) - len(shown)
        more = f" and {hidden} more finding{'s' * (hidden > 1)}" if hidden else ""
        page.say(f"For every figure{more}: --detail, or .summary(detail=True).", "dim")
    return str(page)


def _matrices(page: Page, result: Result, detail: bool) -> None:
    columns = {named(result, row["model"]): row for row in tables.models(result)}
    metrics = [metric.name for metric in catalogue()] if detail else _BRIEF
    page.side_by_side("", columns, [*CELLS, *metrics, *["profit"] * bool(result.settings.payoff), "allowed"])
    if detail:
        page.table("Against the first table", tables.comparisons(result), "challenger profit_gain* verdict rows_needed")


def _other_side(page: Page, result: Result, detail: bool) -> None:
    metrics = [metric.name for metric in catalogue() if metric.name not in _ACTION_BOUND] if detail else _BRIEF
    columns: dict[str, Row] = {}
    for name, model in result.models.items():
        if policy := model.flipped:
            columns[named(result, name)] = {f"{cell} ": getattr(policy, cell) for cell in CELLS} | dict(policy.metrics)
    title = f"From the other side, with {words_for(result.settings).others} as positive"
    page.side_by_side(title, columns, [*(f"{cell} " for cell in CELLS), *metrics])


def _overview(page: Page, result: Result, detail: bool) -> None:
    settings, words = result.settings, words_for(result.settings)
    rates = words.rates
    baselines = [
        {"model": f"{words.baseline(row['policy']).do} all", **{key: row[key] for key in (*rates.split(), "profit")}}
        for row in tables.policies(result)
        if row["model"] is None and settings.payoff
    ]
    for row in baselines:
        row["profit"] = row["profit"].value
    extra = settings.objective.name if settings.maximize and settings.objective else ""
    extra = "" if extra in (*rates.split(), "profit") else extra
    keys = (
        f"model roc_auc cutoff {rates} {extra} profit* allowed" if result.policies else "model roc_auc* probabilities"
    )
    rows = list(tables.models(result))
    page.table("", rows + baselines, keys.replace("allowed", "allowed" * any(r.get("allowed") is False for r in rows)))
    page.say(f"{_the_rates(page, result)} {context.the_choice(result)}".strip())
    if any(len(model.at_cutoffs) > 1 for model in result.models.values()):
        given = (row for row in tables.policies(result) if row["policy"] == "given")
        page.table("At the given cutoffs", given, f"model cutoff {rates} fn fp profit")
    for c in result.comparisons if len(result.comparisons) > 1 else ():
        said = f"{c.challenger} against {c.champion}: {c.verdict}, at {the_gain(result, c)}."
        page.say(said, gap=c is result.comparisons[0])
    levels = [f"{row['model']} {row['probabilities']}" for row in rows if row["probabilities"] and result.policies]
    page.say(f"Probabilities: {'; '.join(levels)}." if levels else "")
    if not detail:
        lead = result.recommended or next(iter(result.models))
        _grades(page, result, [lead], "grade rows predicted observed* light break_even_margin order")
        groups(page, result, [lead], detail=False)


def _the_rates(page: Page, result: Result) -> str:
    """Rates that rest on the flagged rows or the events alone can be far less sure than they look."""
    policy = result.policies.get(result.recommended or "")
    keys = [key for key in words_for(result.settings).rates.split() if key in ("recall", "specificity", "precision")]
    keys += ["npv"] * ("specificity" in keys)
    if policy is None or not keys:
        return ""
    said = (f"{page.columns.heading(key)} {page.columns.text(key, policy.metrics[key], interval=True)}" for key in keys)
    return f"At its cutoff {result.recommended} has {figures.series(said)}."


def _evidence(page: Page, result: Result) -> None:
    def by_model(title: str, rows: tables.Rows, key: str = "model") -> None:
        columns = {row[key]: row for row in rows}
        page.side_by_side(
            title, columns, [k for k in next(iter(columns.values()), {}) if k not in (key, "champion", "gain")]
        )

    def each(title: str, rows: tables.Rows, keys: str, key: str = "model") -> None:
        found = list(rows)
        for name in result.models:
            page.table(title.format(name), (row for row in found if row[key] == name), keys)

    policies = {
        f"{row['model']}, {row['policy']}"
        + f" {page.columns.text('cutoff', row['cutoff'])}" * (row["policy"] == "given"): row
        for row in tables.policies(result)
        if row["model"]
    }
    money = ["profit", "honest_profit"] * bool(result.settings.payoff)
    keys = ["cutoff", "cutoff_low", "cutoff_high", *CELLS, *(metric.name for metric in catalogue()), *money]
    page.side_by_side(f"At each cutoff, with {the_event(result)} as positive", policies, keys)
    by_model("Ranking", tables.ranking(result))
    by_model(f"Against {next(iter(result.models))}", tables.comparisons(result), "challenger")
    each(
        "Swap sets of {}",
        tables.swap_sets(result),
        "basis swap rows bad_rate profit bad_rate_by_stake tipping_bad_rate",
        "challenger",
    )
    each("Strategy for {}", tables.strategy(result), f"cutoff {strategy_keys(result.settings)}")
    winners = (row for row in tables.sensitivity(result) if row["winner"])
    page.table("The winner at other payoffs", winners, "ratio model cutoff approval_rate profit")
    by_model("With a follow-up test", tables.triage(result))
    each("Deciles of {}", tables.deciles(result), "decile to_score rows events event_rate lift cumulative_capture")
    by_model("Calibration", tables.calibration(result))
    by_model("The probabilities in money, without limits", tables.face_value(result))
    each(
        "Reliability of {}",
        tables.reliability(result),
        "from_probability to_probability rows events predicted observed*",
    )
    each(
        "Decision curve of {}",
        (row for n, row in enumerate(tables.decision_curve(result)) if n % 99 % 10 == 9),
        "threshold net_benefit net_benefit_low net_benefit_high flag_everyone",
    )
    _grades(page, result, list(result.models), "grade rows events predicted observed* light break_even_margin order")
    _grades(
        page,
        result,
        list(result.models),
        "grade binomial_p binomial_p_high jeffreys_p jeffreys_p_high correlated_p correlated_p_high",
        "Tests of the grades of {}",
    )
    groups(page, result, list(result.models), detail=True)
    page.say("Methods", "bold")
    for text in result.methods.values():
        page.say(text, gap=False)


def _grades(page: Page, result: Result, models: list[str], keys: str, title: str = "Grades of {}") -> None:
    rows = list(tables.grades(result))
    for name in models:
        page.table(title.format(name), (row for row in rows if row["model"] == name), keys)


def groups(page: Page, result: Result, models: list[str], *, detail: bool) -> None:
    rows = [*tables.segments(result), *tables.periods(result)]
    for column in result.segments:
        for name in models:
            own = [
                row | {"group": row["group"] + " ~" * row["small"]}
                for row in rows
                if (row["column"], row["model"]) == (column, name)
            ]
            small = " (~ too small to judge)" if any(row["small"] for row in own) else ""
            last = "psi" if column == result.settings.date else "bad_rate"
            policy = result.models[name].policy
            at = f" at {figures.score(policy.cutoff)}" if policy and result.settings.cutoff else ""
            page.table(
                f"{name}{at} by {column}{small}",
                own,
                f"group rows roc_auc predicted observed approval_rate {last} profit",
            )
            if detail and policy:
                reference = next(row["group"] for row in own if row["reference"])
                page.table(
                    f"Against {column} {reference}",
                    own,
                    "group approval_ratio* false_positive_rate observed_over_expected* profit_gain",
                )
