"""How the figures in a result were made."""

from collections.abc import Iterable
from decimal import ROUND_CEILING, Context

from cutline.core import figures
from cutline.core.source import EngineRun
from cutline.results.evaluation import Measured, Result


def describe_methods(result: Result) -> dict[str, str]:
    settings, models = result.settings, result.models.values()
    level = f"{100 * settings.confidence:.10g}%"
    # fmt: off
    methods = {
        "intervals": (True,
            f"All intervals are {level} and cover sampling noise only, not a change "
            "in the population or a wrong payoff."),
        "rates": (True,
            "Shares have Wilson's interval; other cutoff metrics have one from their linearised variance."),
        "ranking": (result.kind != "matrix",
            "AUC has DeLong's interval. Partial AUC runs to a false positive rate of "
            f"{figures.percent(settings.max_fpr)}, scaled so that chance is 0.5."),
        "engine": (result.engine,
            _engine(result)),
        "weights": (settings.weight,
            "Weights are sampling weights: variances are linearised, and tests use the effective number of rows."),
        "prevalence": (settings.prevalence,
            f"Every figure is restated for an event rate of {figures.percent(settings.prevalence)}, taken as known, "
            "in a population as large as the table."),
        "profit": (settings.payoff,
            "Profit is the payoff summed over the rows, with a normal interval for "
            "its expected total on as many rows."),
        "honest_profit": (any(model.best or model.nearest for model in models),
            "The best cutoff is searched over all distinct scores. Honest figures subtract the optimism of that "
            f"search, measured on bootstrap resamples (seed {settings.seed}), and widen the interval for it."),
        "comparison": (result.comparisons,
            "The tables are compared as if independent, which overstates the noise if they share their cases."
            if result.kind == "matrix" else
            "Gains are paired on the same rows. Each interval stands alone; verdicts allow for the number of "
            "challengers by Holm's method."),
        "calibration": (any(model.calibration for model in models),
            "The conclusion tests the level, the slope and each bin, in both directions, and ignores errors under "
            "5% in the odds. The reliability curve is isotonic; its band is where a right model's curve would lie."),
        "grades": (any(model.grades for model in models),
            "Lights come from the two-sided binomial test at a correlation of "
            f"{figures.percent(settings.correlation or 0)}: "
            f"yellow beyond {level}, red beyond 99.9%, grey with under 5 expected events or no probability to test."),
        "segments": (result.segments,
            "Groups use the whole table's cutoffs, so their profits add up to its apparent profit. Findings allow "
            "for the number of groups, and small groups raise none."),
    }
    # fmt: on
    return {name: text for name, (applies, text) in methods.items() if applies}


def _engine(result: Result) -> str:
    if result.engine is None:
        return ""
    text = f"{describe_run(result.engine)} "
    if not auc_errors(result):
        return text + "Each distinct score was kept apart, so no figure is approximate."
    return text + (
        "Close scores share a bucket. Counts and money at every stated cutoff, the Brier score and log loss are "
        f"exact, and so is the best cutoff{the_unproven(result.engine)}. {auc_errors(result)}; error_bounds "
        "gives a guaranteed bound for it and for the other ranking figures. Deciles, bins, the cutoff range and "
        "the cutoffs for other payoffs or a follow-up test lie on the edges of buckets. The calibration intercept "
        "and slope are fitted to the buckets' means."
    )


def describe_run(engine: EngineRun) -> str:
    return f"{engine.name} reduced the rows to sums in {engine.passes} passes."


def auc_errors(result: Result) -> str:
    """How far an engine's buckets can have moved the AUC, or nothing if no bucket merges different scores."""

    def within(models: Iterable[Measured]) -> str:
        if not (bounds := [model.error_bounds.roc_auc for model in models if model.error_bounds]):
            return ""
        return f"within {Context(prec=1, rounding=ROUND_CEILING).create_decimal(repr(max(bounds))):f}"

    groups = (model for each in result.segments.values() for group in each for model in group.models.values())
    whole, parts = within(result.models.values()), within(groups)
    return f"AUC is {whole or 'exact'}" + f" (in groups, {parts})" * bool(parts) if whole or parts else ""


def the_unproven(engine: EngineRun) -> str:
    models = figures.series(engine.unproven)
    return f", except for {models}, where it is the best bucket edge" if engine.unproven else ""
