"""What every page of results has. Importing it needs no peer."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path


def table(rows: list[dict[str, str]]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def machine() -> str:
    info = Path("/proc/cpuinfo")
    models = re.findall(r"model name\s*: (.+)", info.read_text()) if info.exists() else []
    processor = models[0] if models else platform.processor()
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    packages = ", ".join(f"{name} {version(name)}" for name in ("cutline", "NumPy", "SciPy", "Polars"))
    return (
        f"Measured on {processor} ({cores} cores, {platform.system()} {platform.machine()}) "
        f"with Python {platform.python_version()}, {packages}."
    )
