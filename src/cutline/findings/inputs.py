"""Findings on the rows and the payoff that were given."""

from cutline.core import figures
from cutline.findings.registry import ANY_TABLE, Messages, finding
from cutline.findings.words import named, the_limit, words_for
from cutline.results.evaluation import Result

ENOUGH_EVENTS = 50


@finding("critical", "Write gains as positive and losses as negative, as in fn=-50,tn=5.", ANY_TABLE)
def payoff_rewards_mistakes(result: Result) -> Messages:
    """A wrong decision is worth more than the right one."""
    if not result.settings.payoff:
        return
    words, money = words_for(result.settings), next(iter(result.models.values())).stops.money
    for noun, right, wrong, cells, verbs in (
        (words.events, money[0][0], money[2][-1], ("tp", "fn"), (words.passing, words.flagging)),
        (words.others, money[3][-1], money[1][0], ("tn", "fp"), (words.flagging, words.passing)),
    ):
        if wrong > right:
            yield (
                f"The payoff rewards a mistake: {verbs[0].doing} {noun} ({cells[1]}) "
                f"is worth more than {verbs[1].doing} them ({cells[0]})."
            )


@finding("critical", "Check the payoff's columns. In a workbook, formulas count as 0 until it is saved in Excel.")
def payoff_is_nothing(result: Result) -> Messages:
    """No decision gains or loses anything."""
    if result.settings.payoff and not any(map(any, next(iter(result.models.values())).stops.money)):
        yield "The payoff is 0 on every row."


@finding("critical", "Check the outcome column and any filter on the rows.", (*ANY_TABLE, "monitoring"))
def one_class(result: Result) -> Messages:
    """The rows hold no events, or nothing else."""
    if result.events in (0, result.rows):
        words = words_for(result.settings)
        yield f"There are no {words.others if result.events else words.events}, so ranking cannot be judged."


@finding("warning", "Treat the figures as rough, and gather more outcomes before deciding.", ANY_TABLE)
def too_few_events(result: Result) -> Messages:
    """There are under 50 events or non-events, or weights leave the worth of so few; intervals then run narrow."""
    words = words_for(result.settings)
    for noun, rows, effective in zip(
        (words.events, words.others), (result.events, result.rows - result.events), result.effective_rows, strict=True
    ):
        if 0 < rows < ENOUGH_EVENTS:
            yield f"With only {figures.count(rows)} {noun}, every figure is uncertain and intervals may be too narrow."
        elif rows and effective < ENOUGH_EVENTS:
            yield (
                f"Weights or amounts are so uneven that the {figures.count(rows)} {noun} tell as much as "
                f"{effective:.0f} equal ones. Intervals may be too narrow."
            )


@finding(
    "warning",
    "Check that the rows left out are not special, such as recent or declined cases.",
    ("evaluation", "monitoring"),
)
def rows_dropped(result: Result) -> Messages:
    """Rows with a missing value were left out."""
    if dropped := result.origin.dropped:
        yield (
            f"Left out for a missing value: {figures.plural(dropped, 'row')} "
            f"({figures.percent(dropped / (dropped + result.rows))})."
        )


@finding("warning", "Give a capacity as a share, such as flag_rate<=2%, or use weights that sum to the population.")
def count_under_prevalence(result: Result) -> Messages:
    """A limit on a total is read for a population only as large as the sampled table."""
    settings = result.settings
    totals = [the_limit(settings, limit) for limit in settings.bounds if limit.metric.total]
    if settings.prevalence and totals:
        yield (
            f"The limit ({figures.series(totals)}) is read as one for every {figures.count(result.weight)} "
            "of the population, the size of this table."
        )


@finding("warning", "Compare tables of the same cases where you can.", ("matrix",))
def tables_differ(result: Result) -> Messages:
    """The confusion matrices cannot come from the same cases."""
    sizes = {name: (round(p.tp + p.fn, 9), round(p.fp + p.tn, 9)) for name, p in result.policies.items()}
    first, *rest = sizes
    if others := [named(result, name) for name in rest if sizes[name] != sizes[first]]:
        yield (
            f"The class totals of {figures.series(others)} differ from those of {named(result, first)}. "
            "Gains and baselines are stated for the rows of the first table."
        )
