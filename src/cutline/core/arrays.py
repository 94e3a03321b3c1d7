"""Array types, and the ways in which arrays are worked on: large ones in blocks and on threads, small in batches."""

import os
import threading
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

BLOCK = 1 << 17  # a few arrays of this length stay in a core's cache
_SMALL_BLOCK = 1 << 14  # and dozens of this length
WORTH_THREADS = 200_000
BATCH = 256  # with ids, each table in a batch takes a number for every metric and replicate group
CORES = min(8, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)

T = TypeVar("T")
R = TypeVar("R")
_thread = threading.local()


def idle_cores() -> int:
    """How many threads the caller may use: one, if it is itself among several.

    `OMP_NUM_THREADS` caps them. joblib sets it in its worker processes, and so in those of a scikit-learn search.
    """
    if getattr(_thread, "busy", False):
        return 1
    cap = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()  # a list gives each level of nesting its own
    return min(CORES, int(cap)) if cap.isdecimal() and int(cap) else CORES


def parallel(work: Callable[[T], R], items: Iterable[T], *, size: float) -> list[R]:
    """Map `work` over `items`, on threads if the `size` of the job in rows repays them."""
    tasks = list(items)
    workers = min(idle_cores(), len(tasks))
    if workers < 2 or size < WORTH_THREADS:
        return [work(task) for task in tasks]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(workers, initializer=setattr, initargs=(_thread, "busy", True)) as pool:
        return list(pool.map(work, tasks))


def in_blocks(work: Callable[[slice], R], size: int, block: int = BLOCK) -> list[R]:
    """Map `work` over cache-sized slices of `size` rows. The slices do not depend on the thread count."""
    if size <= block:
        return [work(slice(0, size))]
    slices = [slice(start, min(start + block, size)) for start in range(0, size, block)]
    share = -(-len(slices) // idle_cores())
    shares = [slices[start : start + share] for start in range(0, len(slices), share)]
    done = parallel(lambda mine: [work(rows) for rows in mine], shares, size=size)
    return [result for results in done for result in results]


def row_by_row(work: Callable[..., Any], values: Mapping[str, Any]) -> Floats:
    """`work(**values)` in small blocks, for long arithmetic in which no row looks at another.

    Any value may be one number. What is undefined comes out quietly as NaN or infinity.
    """
    found = np.empty(max(np.size(own) for own in values.values() if np.ndim(own)))

    @np.errstate(all="ignore")
    def fill(rows: slice) -> None:
        found[rows] = work(**{name: own[rows] if np.ndim(own) else own for name, own in values.items()})

    in_blocks(fill, found.size, _SMALL_BLOCK)
    return found


def in_batches(work: Callable[[list[T]], Iterable[R]], items: Sequence[T], kind: Callable[[T], Hashable]) -> list[R]:
    """The answer for each of the items, from `work` that answers many of one `kind` at once."""
    alike: dict[Hashable, list[int]] = {}
    for place, item in enumerate(items):
        alike.setdefault(kind(item), []).append(place)
    found: dict[int, R] = {}
    for places in alike.values():
        for batch in (places[start : start + BATCH] for start in range(0, len(places), BATCH)):
            found.update(zip(batch, work([items[place] for place in batch]), strict=True))
    return [found[place] for place in range(len(items))]


def dot(a: Floats, b: Floats | None) -> float:
    """The sum of `a * b`, with None for all ones. Avoids BLAS, whose sums depend on its thread count."""
    return float(a.sum() if b is None else np.einsum("i,i", a, b))


@np.errstate(divide="ignore", invalid="ignore")
def ratio(top: Any, bottom: Any) -> Any:
    """`top / bottom`, quietly NaN or infinite where the bottom is 0."""
    return np.divide(top, bottom)


def floor(value: Any) -> Any:
    """Of numbers, or of an engine's expression or SQL, which have their own."""
    return value.floor() if hasattr(value, "floor") else np.floor(value)


def log(value: Any) -> Any:
    """As `floor`, for the natural logarithm."""
    return value.log() if hasattr(value, "log") else np.log(value)
