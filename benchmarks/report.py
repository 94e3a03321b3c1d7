"""The results as Markdown."""

from collections.abc import Sequence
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
    races = [_race_row(result) for result in results if isinstance(result, Standing)]
    budgets = [_budget_row(result) for result in results if isinstance(result, Spending)]
    return "\n\n".join([*(table(rows) for rows in (races, budgets) if rows), machine(), METHOD])


def _race_row(standing: Standing) -> dict[str, str]:
    fastest, *others = (f"{name} {version(name)}: {duration(time)}" for name, time in standing.peers.items())
    verdict = _verdict(standing.speed_up >= standing.race.target)
    return {
        "Job": standing.race.title,
        "cutline": duration(standing.seconds),
        "Fastest peer": fastest,
        "Speed-up": _times(standing.speed_up),
        "Target": f"{standing.race.target:g}x",
        "Result": f"**DIFFERS** from {', '.join(standing.differing)}" if standing.differing else verdict,
        "Sorts": _times(standing.seconds / standing.floor),
        "Other peers": "; ".join(others),
    }


def _budget_row(spending: Spending) -> dict[str, str]:
    budget, cost, base = spending.budget, spending.cost, spending.base
    show = duration if budget.unit == "seconds" else _size
    return {
        "Job": budget.title,
        "cutline": show(cost),
        "Against": show(base) if base else "",
        "Ratio": _times(cost / base) if base else "",
        "At most": f"{budget.limit:g}x" if base else show(budget.limit),
        "Result": _verdict(cost <= budget.limit * (base or 1)),
    }


def _verdict(met: bool) -> str:
    return "met" if met else "**MISSED**"


def _size(size: float) -> str:
    return f"{size / 1e6:,.0f} MB"


def _times(ratio: float) -> str:
    return f"{ratio:.3g}x" if ratio < 100 else f"{ratio:,.0f}x"
