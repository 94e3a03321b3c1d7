"""What every page of results has. Importing it needs no peer."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"


def parts(page: str, name: str) -> list[str]:
    """A page of the manual: up to its block of that name, the block, and the rest."""
    return re.split(f"(?<=<!-- {name} -->)|(?=<!-- /{name} -->)", (DOCS / page).read_text("utf-8"))


def rewrite(page: str, name: str, text: str) -> None:
    before, _, after = parts(page, name)
    (DOCS / page).write_text(f"{before}\n{text}\n{after}", "utf-8")


def duration(seconds: float) -> str:
    if seconds >= 0.9995:
        return f"{seconds:.2f} s"
    return f"{seconds * 1e3:.3g} ms" if seconds >= 0.9995e-3 else f"{seconds * 1e6:.3g} µs"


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
