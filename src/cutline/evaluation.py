"""`evaluate`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from cutline.core.payoff import Payoff
from cutline.core.settings import Settings, settings_among
from cutline.data.targets import paths_among
from cutline.driver import run_evaluation
from cutline.result import Evaluation
from cutline.sources import source_of

ColumnOrArray = str | ArrayLike
Number = float | str


def evaluate(
    data: Any = None,
    *,
    outcome: ColumnOrArray,
    score: ColumnOrArray | Sequence[str] | Mapping[str, ArrayLike],
    event: object = None,
    where: str | None = None,
    higher_is_safer: bool | str | Sequence[str] = False,
    payoff: Payoff | str | Mapping[str, Any] | None = None,
    cutoff: Number | Sequence[Number] | Mapping[str, Number | Sequence[Number]] | None = None,
    maximize: str | None = None,
    limits: str | Sequence[str] | None = None,
    count: ColumnOrArray | None = None,
    weight: ColumnOrArray | None = None,
    prevalence: Number | None = None,
    grade: ColumnOrArray | None = None,
    grade_edges: Sequence[Number] | None = None,
    correlation: Number | None = None,
    lgd: Number | None = None,
    follow_up: str | Mapping[str, Number] | None = None,
    test_harm: Number | None = None,
    by: ColumnOrArray | Sequence[str] | Mapping[str, ArrayLike] | None = None,
    reference: str | Sequence[str] | Mapping[str, str] | None = None,
    date: ColumnOrArray | None = None,
    period: str | None = None,
    date_order: str | None = None,
    missing: str = "refuse",
    no_score: Number | Sequence[Number] | Mapping[str, Number | Sequence[Number]] | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
    job: str | None = None,
    beta: Number = 2.0,
    max_fpr: Number = 0.1,
    confidence: Number = 0.95,
    seed: int = 0,
) -> Evaluation:
    """Which model to use, where to cut, what that earns, how sure that is, and whether the risk levels hold.

    `data` is a file's path, a folder, a list of paths, or a table: in memory, or on Polars' lazy engine, DuckDB or
    Spark. Leave it out to pass arrays in place of column names. The first score is the champion and the others
    challenge it. Unusable input raises `InputError`. Each keyword is also a flag of `cutline evaluate`, whose
    `--help` describes it.

    >>> result = evaluate(outcome=[0, 0, 1, 0, 1], score=[0.1, 0.2, 0.3, 0.4, 0.8], payoff="fn=-50,tn=5")
    >>> result["score"].best.cutoff, result["score"].best.profit.value
    (0.3, 10.0)
    """
    settings, arrays = Settings.read(settings_among(locals()))
    with source_of(data, settings, arrays) as source:
        return replace(run_evaluation(source, settings), _sources=paths_among(data))
