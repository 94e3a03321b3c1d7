"""How the figures in a result were made."""

from cutline.core import figures
from cutline.core.source import EngineRun
from cutline.results.evaluation import Result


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
            f"yellow beyond {level}, red beyond 99.9%, grey with under 5 expected events."),
        "segments": (result.segments,
            "Groups use the whole table's cutoffs, so their profits add up to its apparent profit. Findings allow "
            "for the number of groups, and small groups raise none."),
    }
    # fmt: on
    return {name: text for name, (applies, text) in methods.items() if applies}


def _engine(result: Result) -> str:
    if result.engine is None:
        return ""
    text = f"{result.engine.name} reduced the rows to sums in {result.engine.passes} passes. "
    bounds = [model.error_bounds for model in result.models.values() if model.error_bounds]
    if not bounds:
        return text + "Each distinct score was kept apart, so no figure for the whole table is approximate."
    off = {name: figures.significant(max(vars(each)[name] for each in bounds), 2) for name in vars(bounds[0])}
    return text + (
        "Close scores share a bucket. Counts and money at every stated cutoff, the Brier score and log loss are "
        f"exact, and so is the best cutoff{the_unproven(result.engine)}. AUC is within {off['roc_auc']} and KS within "
        f"{off['ks']}; error_bounds gives a guaranteed bound for each such figure, also in each group. Deciles, "
        "bins, the cutoff range and the cutoffs for other payoffs or a follow-up test lie on the edges of buckets. "
        "The calibration intercept and slope are fitted to the buckets' means."
    )


def the_unproven(engine: EngineRun) -> str:
    return (
        f", except for {figures.series(engine.unproven)}, where it is the best bucket edge" if engine.unproven else ""
    )
