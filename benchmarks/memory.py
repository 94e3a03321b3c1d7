"""The peak memory of `evaluate`, measured in a fresh process."""

import gc
import multiprocessing
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import ours
from benchmarks.data import Sample, sample

COLUMNS = ("outcome", "score", "challenger", "amount")


def extra_and_input_bytes(rows: int) -> tuple[float, float]:
    """What `evaluate` adds to the peak resident memory, and the size of the columns it is given."""
    data = sample(rows)
    spawn = multiprocessing.get_context("spawn")
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, spawn) as pool:
        # The columns go through files: generating or unpickling them there would raise the peak beforehand.
        paths = {name: Path(folder, f"{name}.npy") for name in COLUMNS}
        for name, path in paths.items():
            np.save(path, getattr(data, name))
        return pool.submit(_extra_bytes, paths).result(), sum(getattr(data, name).nbytes for name in COLUMNS)


def _extra_bytes(paths: dict[str, Path]) -> int:
    ours.evaluate(sample(1_000)).call()  # so that imports are not counted
    data = Sample(**{name: np.load(path) for name, path in paths.items()}, weight=None)
    before = peak_bytes()
    ours.evaluate(data).call()
    return peak_bytes() - before


def forget_peak() -> int | None:
    """Start the peak afresh from the memory now in use, and give that. Only Linux can."""
    if sys.platform != "linux":
        return None
    gc.collect()
    Path("/proc/self/clear_refs").write_text("5")
    return peak_bytes()


def peak_bytes() -> int:
    if sys.platform == "linux":  # where getrusage would start from the parent's peak
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # bytes on macOS
