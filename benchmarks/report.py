"""The results as Markdown."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version

from benchmarks.budgets import Spending
from benchmarks.pages import duration, machine, table
from benchmarks.races import HOPELESS_FACTOR, HOPELESS_SECONDS, Standing
from benchmarks.timing import ROUNDS

METHOD = (
    f"Times are the best of {ROUNDS} interleaved runs after a warm-up; a peer whose warm-up took over "
    f"{HOPELESS_SECONDS} s and over {HOPELESS_FACTOR}x the quickest peer's is shown with that one run. "
    "Unless stated, 5% of rows are events and scores are continuous. "
    '"Sorts" is cutline\'s time over that of one `np.sort` of the scores.'
)


def markdown(results: Sequence[Standing | Spending]) -> str:
    budgets = [_budget_row(result) for result in results if isinstance(result, Spending)]
    races = [_race_row(result) for result in results if isinstance(result, Standing)]
    return "\n\n".join([*(table(rows) for rows in (budgets, races) if rows), machine(), METHOD])


def misses(results: Sequence[Standing | Spending]) -> Iterator[str]:
    """A line for each job that is short of its target, or whose answer is not a peer's."""
    for result in results:
        if isinstance(result, Spending):
            if result.cost > result.budget.limit * result.base:
                yield f"{result.budget.name}: {_times(result.cost / result.base)}, over {result.budget.limit:g}x"
        elif result.differing:
            yield f"{result.race.name}: the answer DIFFERS from that of {', '.join(result.differing)}"
        elif result.speed_up < result.race.target:
            yield f"{result.race.name}: {_times(result.speed_up)}, under {result.race.target:g}x"


def _race_row(standing: Standing) -> dict[str, str]:
    fastest, *others = (f"{name} {version(name)}: {duration(time)}" for name, time in standing.peers.items())
    return {
        "Job": standing.race.title,
        "cutline": duration(standing.seconds),
        "Fastest peer": fastest,
        "Speed-up": _times(standing.speed_up),
        "Sorts": _times(standing.seconds / standing.floor),
        "Other peers": "; ".join(others),
    }


def _budget_row(spending: Spending) -> dict[str, str]:
    budget, cost, base = spending.budget, spending.cost, spending.base
    show = duration if budget.unit == "seconds" else _size
    return {
        "Job": budget.title,
        "cutline": show(cost),
        "Against": f"{budget.against}: {show(base)}",
        "Ratio": _times(cost / base),
    }


def _size(size: float) -> str:
    return f"{size / 1e6:,.0f} MB"


def _times(ratio: float) -> str:
    return f"{ratio:.3g}x" if ratio < 100 else f"{ratio:,.0f}x"
