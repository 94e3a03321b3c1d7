"""Findings on a score as a probability."""

from cutline.core import figures
from cutline.findings.registry import Messages, finding
from cutline.findings.words import words_for
from cutline.results.evaluation import ModelResult, Result

_ALIKE = 0.005  # in AUC


@finding("warning", "Recalibrate before pricing or cutting at break-even: see cutline recalibrate.")
def miscalibrated(result: Result) -> Messages:
    """The probabilities are too high, too low, too extreme or too timid, by more than 5% in the odds."""
    for name, model in result.models.items():
        if model.risk_levels and model.risk_levels.conclusion.miscalibrated:
            yield f"{name}: {model.risk_levels.conclusion.message}"


@finding("warning", "Use the chosen cutoff, not break-even, until the probabilities are recalibrated.")
def miscalibration_costs_money(result: Result) -> Messages:
    """Acting on the probabilities as they stand earns surely less, by 1% or more, than after recalibration."""
    sound = {
        name: float(model.ranking.roc_auc)
        for name, model in result.models.items()
        if model.face_value and not _costly(model)
    }
    for name, model in result.models.items():
        if model.face_value and name not in sound:
            peers = [other for other, auc in sound.items() if abs(auc - float(model.ranking.roc_auc)) < _ALIKE]
            ranks = f" ranks as well as {peers[0]} but" if peers else ""
            yield (
                f"{name}{ranks} earns {figures.money(model.face_value.profit.value)} when taken at its word, "
                f"against {figures.money(model.face_value.recalibrated_profit.value)} once recalibrated"
                + (", both without the limits." if result.settings.limits else ".")
            )


def _costly(model: ModelResult) -> bool:
    found, levels = model.face_value, model.risk_levels
    if not (found and levels and levels.conclusion.miscalibrated):
        return False
    return found.cost.interval[0] > 0 and float(found.cost) > 0.01 * abs(float(found.recalibrated_profit))


@finding("warning", "Keep probabilities off 0 and 1, for instance by recalibrating.")
def impossible_outcome(result: Result) -> Messages:
    """An outcome happened that had been given probability 0."""
    for name, model in result.models.items():
        counts = model.risk_levels.impossible if model.risk_levels else (0, 0)
        for number, noun, given in zip(counts, ("event", "non-event"), (0, 1), strict=True):
            if number:
                has = "has" if number == 1 else "have"
                yield (
                    f"In {name}, {figures.plural(number, noun)} {has} probability exactly "
                    f"{given}, so log loss is infinite."
                )


@finding("info", "If so, divide it by 100 to have its calibration judged.")
def score_looks_like_percent(result: Result) -> Messages:
    """A score runs past 1, and its mean is near the event rate in percent."""
    rate = float(result.event_rate)
    for name, model in result.models.items():
        low, high = model.score_range or (0, 0)
        share = (model.mean_score or 0) / 100
        share = 1 - share if name in result.settings.higher_is_safer else share
        if low >= 0 and 1 < high <= 100 and rate / 2 < share < rate * 2:
            yield f"{name} runs up to {figures.significant(high)}, so it is no probability; it may be in percent."


@finding("warning", "If a value such as -1 or 999 stands for no score, blank it and drop those rows.")
def score_strays_from_probability(result: Result) -> Messages:
    """Four fifths or more of a score lie between 0 and 1, but not all of it."""
    for name, model in result.models.items():
        low, high = model.score_range or (0, 0)
        if (low < 0 or high > 1) and all(0 < decile.to_score < 1 for decile in model.deciles[:-1]):
            yield (
                f"{name} looks like a probability but runs from {figures.significant(low)} to "
                f"{figures.significant(high, 6)}, so its calibration is not judged."
            )


@finding("warning", "Check the edges' scale: write 5% or 0.05, not 5.")
def one_grade(result: Result) -> Messages:
    """The grade edges put every row in the same grade."""
    for name, model in result.models.items():
        if result.settings.grade_edges and len(model.grades) == 1:
            yield f"Every score of {name} falls in one grade: {model.grades[0].grade}."


@finding("warning", "Review those grades' probabilities. If events are correlated, state that with correlation.")
def grades_fail(result: Result) -> Messages:
    """A grade's light is red."""
    for name, model in result.models.items():
        failed = [
            f"{g.grade} ({figures.percent(g.predicted)} predicted, {figures.percent(g.observed.value)} observed)"
            for g in model.grades
            if g.light == "red"
        ]
        if failed:
            correlation = figures.percent(result.settings.correlation or 0)
            yield (
                f"{name} fails its back-test, at a correlation of {correlation}, in grade {figures.series(failed, 4)}."
            )


@finding("warning", "Merge those grades, or redraw them.")
def grades_out_of_order(result: Result) -> Messages:
    """A riskier grade has a surely lower event rate than the next safer one."""
    for name, model in result.models.items():
        alpha = (1 - result.settings.confidence) * 2 / max(1, len(model.grades) - 1)
        if inverted := [g.grade for g in model.grades if g.inversion_p is not None and g.inversion_p < alpha]:
            events = words_for(result.settings).events
            yield (
                f"Under {name}, grade {figures.series(inverted)} has a lower rate of "
                f"{events} than the next safer grade."
            )
