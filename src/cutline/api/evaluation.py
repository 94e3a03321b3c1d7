"""`evaluate`, and the result that it returns."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from cutline.api.shown import Reported, read_from
from cutline.core.payoff import Payoff
from cutline.core.settings import Settings
from cutline.core.spelling import unknown
from cutline.results.evaluation import ModelResult, Result
from cutline.stages.evaluation import run_evaluation
from cutline.stages.source import source_of

if TYPE_CHECKING:
    import polars as pl

Column = str | ArrayLike
Number = float | str


class Evaluation(Reported, Result):
    """What `evaluate` or `matrix` found. Print it, index it by model, or read the JSON's keys as attributes."""

    def __getitem__(self, model: str) -> ModelResult:
        if model not in self.models:
            raise KeyError(str(unknown("model", model, self.models)))
        return self.models[model]

    def summary(self, *, detail: bool = False, width: int = 80, colour: bool = False, flip: bool = False) -> str:
        """The conclusion in words and then the main tables or, with `detail`, all of them.

        `flip` adds each confusion matrix as seen from the other class's side.
        """
        from cutline.views.summary import summarise

        return summarise(self, detail=detail, flip=flip, width=width, colour=colour)

    def table(self, name: str, model: str | None = None) -> "pl.DataFrame":
        """A table such as `"deciles"`, `"strategy"`, `"cutoffs"` or `"roc"`, for one model or for all."""
        from cutline.views.frames import frame

        return frame(self, name, model)


def evaluate(
    data: Any = None,
    *,
    outcome: Column,
    score: Column | Sequence[str] | Mapping[str, ArrayLike],
    event: object = None,
    higher_is_safer: bool | str | Sequence[str] = False,
    payoff: Payoff | str | Mapping[str, Any] | None = None,
    cutoff: Number | Sequence[Number] | Mapping[str, Number | Sequence[Number]] | None = None,
    maximize: str | None = None,
    limits: str | Sequence[str] | None = None,
    count: Column | None = None,
    weight: Column | None = None,
    prevalence: Number | None = None,
    grade: Column | None = None,
    grade_edges: Sequence[Number] | None = None,
    correlation: Number | None = None,
    lgd: Number | None = None,
    follow_up: str | Mapping[str, Number] | None = None,
    test_harm: Number | None = None,
    by: Column | Sequence[str] | Mapping[str, ArrayLike] | None = None,
    reference: str | Sequence[str] | Mapping[str, str] | None = None,
    date: Column | None = None,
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
    settings, arrays = Settings.read({key: value for key, value in locals().items() if key != "data"})
    with source_of(data, settings, arrays) as source:
        return read_from(Evaluation(**vars(run_evaluation(source, settings))), data)
