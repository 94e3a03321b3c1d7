import os
import shutil
import sys
import warnings
from itertools import count, pairwise

import numpy as np
import polars as pl
import pytest

ENGINES = ["Polars", "DuckDB", pytest.param("Spark", marks=pytest.mark.xdist_group("spark"))]
SPARK_NOISE = "ignore:PySpark does not yet fully support pandas:FutureWarning"


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """Two executors, each a process of its own."""
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        pytest.skip("Spark needs Java")
    with warnings.catch_warnings(), pytest.MonkeyPatch.context() as patch:
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas", FutureWarning)
        pyspark = pytest.importorskip("pyspark", reason="PySpark is not installed")
        folder = tmp_path_factory.mktemp("spark")
        patch.setenv("SPARK_HOME", os.path.dirname(pyspark.__file__))
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        options = {
            "spark.ui.enabled": False,
            "spark.ui.showConsoleProgress": False,
            "spark.sql.shuffle.partitions": 2,
            "spark.sql.session.timeZone": "UTC",
            "spark.sql.warehouse.dir": str(folder / "warehouse"),
            "spark.local.dir": str(folder),
        }
        builder = pyspark.sql.SparkSession.builder.master("local-cluster[2,1,1024]").config(map=options)
        session = builder.getOrCreate()
    yield session
    session.stop()


@pytest.fixture(params=ENGINES)
def engine(request):
    if request.param == "Spark":
        request.applymarker(pytest.mark.filterwarnings(SPARK_NOISE))
    return request.param


@pytest.fixture
def lazy(engine, request, tmp_path):
    """Puts a Polars table on the engine, as so many Parquet files."""
    folders = count()
    database = pytest.importorskip("duckdb").connect() if engine == "DuckDB" else None

    def lazy(table, parts=2):
        folder = tmp_path / f"table{next(folders)}"
        folder.mkdir()
        for n, (start, end) in enumerate(pairwise(np.linspace(0, len(table), parts + 1).astype(int))):
            table[start:end].write_parquet(folder / f"{n:02}.parquet")
        paths = sorted(map(str, folder.iterdir()))
        if engine == "Polars":
            return pl.scan_parquet(paths)
        if engine == "DuckDB":
            return database.read_parquet(paths)
        return request.getfixturevalue("spark").read.parquet(*paths)

    return lazy


@pytest.fixture(scope="session")
def loans():
    """Two calibrated scores with 60,000 distinct values each, and a column of every other kind."""
    rng, rows = np.random.default_rng(8), 60_000
    logit = rng.normal(-2, 1.2, rows)
    region = rng.choice(["north", "North ", "south", "east", "N/A"], rows)
    return pl.DataFrame(
        {
            "y": (rng.random(rows) < 1 / (1 + np.exp(-logit))).astype(np.int8),
            "old": 1 / (1 + np.exp(-logit - rng.normal(0, 0.6, rows))),
            "new": 1 / (1 + np.exp(-logit)),
            "amount": rng.lognormal(7, 1, rows).round(2),
            "w": rng.uniform(0.5, 3, rows),
            "n": rng.integers(0, 4, rows),
            "region": region,
            "income": rng.lognormal(10, 0.5, rows),
            "rating": (logit.round().clip(-4, 0) + 5).astype(int),
            "day": np.datetime64("2024-01-01") + rng.integers(0, 120, rows).astype("m8[D]"),
        }
    )
