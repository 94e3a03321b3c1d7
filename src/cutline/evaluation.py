"""`evaluate`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from numpy.typing import ArrayLike

from cutline.core.payoff import Payoff
from cutline.core.scikit_learn_names import explaining_keywords
from cutline.core.settings import Settings, settings_among
from cutline.data.model_outputs import with_arrays_read
from cutline.data.patterns import with_patterns_filled
from cutline.data.ratings import with_declared_levels
from cutline.data.targets import name_of_data, paths_among
from cutline.driver import run_evaluation
from cutline.holdout_rows import both_sides
from cutline.result import Evaluation

ColumnOrArray = str | ArrayLike
Number = float | str
Cutoffs = Number | Sequence[Number]
Levels = str | Sequence[Any] | Mapping[str, str | Sequence[Any]]
Missing = Literal["refuse", "drop"]
Period = Literal["month", "quarter", "year"]
DateOrder = Literal["dmy", "mdy", "ymd"]
DecimalMark = Literal["point", "comma", ".", ","]
Job = Literal["lending", "fraud", "screening"]


@explaining_keywords
def evaluate(
    data: Any = None,
    score: ColumnOrArray | Sequence[str] | Mapping[str, ArrayLike] | None = None,
    *,
    outcome: ColumnOrArray | None = None,
    event: object = None,
    maturity: str | Mapping[str, Any] | None = None,
    where: str | None = None,
    holdout: Any = None,
    holdout_where: str | None = None,
    levels: Levels | None = None,
    higher_is_safer: bool | str | Sequence[str] = False,
    payoff: Payoff | str | Mapping[str, Any] | None = None,
    cutoff: Cutoffs | Mapping[str, Cutoffs | Mapping[Any, Number]] | None = None,
    cutoff_by: ColumnOrArray | None = None,
    maximize: str | None = None,
    limits: str | Sequence[str] | None = None,
    assurance: Number | None = None,
    exposure: ColumnOrArray | None = None,
    count: ColumnOrArray | None = None,
    event_count: ColumnOrArray | None = None,
    weight: ColumnOrArray | None = None,
    id: ColumnOrArray | None = None,
    prevalence: Number | None = None,
    grade: ColumnOrArray | None = None,
    grade_order: str | Sequence[Any] | None = None,
    grade_edges: Sequence[Number] | None = None,
    correlation: Number | None = None,
    lgd: Number | None = None,
    follow_up: str | Mapping[str, Number] | None = None,
    test_harm: Number | None = None,
    by: ColumnOrArray | Sequence[str] | Mapping[str, ArrayLike] | None = None,
    reference: str | Sequence[str] | Mapping[str, str] | None = None,
    inputs: Any = None,
    contributions: Any = None,
    reasons: str | Sequence[str] | Mapping[str, str | Sequence[str]] | None = None,
    date: ColumnOrArray | None = None,
    period: Period | None = None,
    date_order: DateOrder | None = None,
    missing: Missing = "refuse",
    no_score: Number | Sequence[Number] | Mapping[str, Number | Sequence[Number]] | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    decimal: DecimalMark | None = None,
    job: Job | None = None,
    currency: str | None = None,
    beta: Number = 2.0,
    max_fpr: Number = 0.1,
    confidence: Number = 0.95,
    seed: int = 0,
) -> Evaluation:
    """Which model to use, where to cut, what that earns, how sure that is, and whether the risk levels hold.

    Call it with two arrays, as in `evaluate(y_true, y_score)`, or with a table and the names of its columns. A column
    is given by name, or as an array with a value for each row. A rate is a fraction, or text such as `"5%"`.

    Parameters
    ----------
    data : array, path, list of paths or table, optional
        The outcomes, as an array. Or a file, a folder of files, or a table: in memory, or on Polars' lazy engine,
        DuckDB or Spark.
    score : column, list of names, mapping of name to array, or data frame
        Each model's output. Higher means that the event is more likely. The first is the champion, and the others
        challenge it. An array may also be the labels of `predict`.
    outcome : column
        What happened, as one of two labels. Needed unless `data` holds the outcomes alone, or `maturity` or
        `event_count` is given.
    event : label, optional
        The outcome that the score warns of. Needed unless it is 1 or true.
    maturity : str or mapping, optional
        In place of `outcome`, for cases still running: `"event_date=COLUMN,as_of=2024-03-31,horizon=12m"`. The outcome
        is an event within the horizon of `date`, and cases too young for that have none.
    where : str, optional
        A condition that picks the rows, such as `"status != 'open' and amount > 0"`. By default all are used.
    holdout : path, list of paths or table, optional
        Other rows, with the same columns, on which the decision is confirmed and nothing is tuned. `where` picks
        among them too.
    holdout_where : str, optional
        In place of `holdout`, a condition that sets such rows of `data` aside, such as `"sample == 'later'"`.
    levels : list of labels, or mapping of model to that, optional
        For a score in words, its labels, the safest first, such as `["Low", "Medium", "High"]`. Its cutoffs and
        `no_score` are labels too. An ordered categorical needs none: it rises with risk, unless `higher_is_safer`.
    higher_is_safer : bool, str or list of str, default False
        The scores, such as scorecard points, that fall with risk. True means all of them.
    payoff : Payoff, str or mapping, optional
        What each cell of the confusion matrix is worth, in money, such as `"fn=-50,tn=5"`. With one, the best cutoff
        is the one that earns most.
    cutoff : float, list of float or mapping of model to those, optional
        Cutoffs to judge, on the score's own scale. Rows are split at `score >= cutoff`, and the riskier side is
        flagged. A model that is given just one is compared at it, and not at its best. With `cutoff_by`, a model's
        may be given by group, as in `{"pd": {"card": 0.2, "loan": 0.1}}`; `"(other)"` covers the groups not named.
    cutoff_by : column, optional
        A column whose groups may each have a cutoff, chosen together under the whole table's limits. That rule is
        recommended only if it surely beats one cutoff.
    maximize : str, optional
        A cutoff metric to choose the cutoff by, in place of profit. Its better direction is sought.
    limits : str or list of str, optional
        Bounds on cutoff metrics that the chosen cutoff must meet, such as `"approval_rate>=70%"`. With `date`,
        `"flagged<=50/day"` or `"flagged<=300/week"` is a capacity that each rule fills in order of priority.
    assurance : rate, optional
        The chance, above 0.5, with which each limit must hold on the population, such as 0.95. Without it a limit
        need only hold on these rows, and one that binds holds on new ones about half the time.
    exposure : column, optional
        The amount at stake in a row, for `value_recall`, `loss_rate`, `bad_rate_by_amount` and `volume`. By default,
        the payoff's amount.
    count : column, optional
        How many identical rows each row stands for. Intervals narrow as they would with those rows.
    event_count : column, optional
        With `count`, in place of `outcome`: how many of a line's cases were events, as in a table with one line for
        each grade. Every other column describes one case of the line, so an amount is the mean and not the total.
    weight : column, optional
        Sampling weights, from 0 up. Rates and totals are weighted, and larger weights do not make them surer.
    id : column or "none", optional
        The borrower, card or patient that a row belongs to. Every interval and test allows for rows that share one.
        By default, a column plainly named so, such as `customer_id`, if it repeats. `"none"` says that rows are
        independent.
    prevalence : rate, optional
        The true event rate, if the table was sampled by outcome. The classes are reweighted to it.
    grade : column, optional
        The first model's rating grades, to back-test. With `id` and `date`, their migration is counted too.
    grade_order : list of labels, optional
        Every grade of the scale, the safest first. By default, the order of an ordered categorical or of the labels,
        as in 1, 2, 10 or AAA, AA, A, BBB; for labels with no order, that of the first model's mean scores.
    grade_edges : list of float, optional
        The scores at which grades start, in place of `grade`.
    correlation : rate, optional
        The asset correlation to allow for in the grade tests, from 0 to under 1.
    lgd : rate, optional
        Loss given default, as a share of the exposure, for break-even margins and `loss_rate`. By default, the
        payoff's.
    follow_up : str or mapping, optional
        A second test for the cases between two cutoffs: its `cost` for one case, `sensitivity`, `specificity` and,
        if limited, `capacity` in cases. It needs a payoff.
    test_harm : float, default 0
        For decision curves, the harm of scoring one person, in events found.
    by : column, list of names or mapping of name to array, optional
        Columns whose groups are each judged at the whole table's cutoffs.
    reference : str, list of str or mapping of column to group, optional
        The group or period to compare with. By default, the largest group, and the first period that is not small.
    inputs : str, list of names, table, matrix or mapping of name to array, optional
        Up to 200 of the model's input columns, for weak slices and for drift. They hold numbers or labels, and may
        have missing values. A `*` in a name stands for any text, as in `"x_*"`.
    contributions : name, pattern, list of those, table or matrix, optional
        Up to 200 columns that add up to one of the scores but for a constant, on its own scale or in log-odds, such as
        scorecard points or SHAP values. `"shap_*"` names many. That model's rules then give each flagged case reasons.
    reasons : mapping of wording to columns, optional
        Your own wording, as in `{"Late payments": ["shap_late", "shap_arrears"]}`. A wording's columns count as one
        reason, and may also be the payoff's, `cutoff_by` or a capacity's `date`. By default, each column's name.
    date : column, optional
        Dates, by which each period is judged.
    period : {"month", "quarter", "year"}, optional
        The length of a period. By default, the finest that gives at most 36.
    date_order : {"dmy", "mdy", "ymd"}, optional
        The order of day, month and year, where the dates do not settle it.
    missing : {"refuse", "drop"}, default "refuse"
        What to do with rows that lack a value. Dropped rows are counted in the result's `origin`. Rows that lack only
        an outcome stay, as `unlabelled`, and need no setting if they lie surely on the risky side of a score.
    no_score : float, list of float, mapping of model to those, or "none", optional
        Values that stand for a missing score, such as 9999. `"none"` says that every value is a score.
    encoding : str, optional
        The code page of a text file, such as `"windows-1250"`.
    sheet : str or int, optional
        The sheet of a workbook, by name or number.
    decimal : {"point", "comma"}, optional
        The decimal mark, where the file does not settle it.
    job : {"lending", "fraud", "screening"}, optional
        Whose words to use. It changes no figure. By default, as the payoff or the outcome's name suggests.
    currency : str, optional
        A label for the money, such as `"EUR"`. Nothing is converted.
    beta : float, default 2
        How much recall counts against precision in `f_beta`.
    max_fpr : rate, default 0.1
        The false positive rate at which the partial AUC ends.
    confidence : rate, default 0.95
        The level of every interval and test.
    seed : int, default 0
        Seeds the resamples, so that a run can be repeated.

    Returns
    -------
    Evaluation
        The verdict and every figure. One that the rows cannot give is an `Estimate` with no value and a reason.

    Raises
    ------
    InputError
        If the data or the settings cannot be used.

    Examples
    --------
    >>> import cutline as cl
    >>> result = cl.evaluate([0, 0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4, 0.8], payoff="fn=-50,tn=5")
    >>> result["score"].best.cutoff, result["score"].best.profit.value
    (0.3, 10.0)
    """
    data, given = with_arrays_read(data, settings_among(locals()))
    settings, arrays = Settings.read(with_declared_levels(data, given))
    table, settings = with_patterns_filled(data, settings, arrays)
    with both_sides(table, holdout, settings, arrays) as (source, held):
        result = run_evaluation(source, settings, held)
    return replace(result, data_name=name_of_data(data), _sources=paths_among(data, holdout))
