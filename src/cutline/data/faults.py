"""What is said about bad values. Each message needs only a column's title, a count, a place and a value."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from cutline.core.errors import InputError
from cutline.core.formatting import plural, series
from cutline.core.maturity import Maturity
from cutline.core.parsing import fold, quoted
from cutline.core.rows import LeftOut
from cutline.core.scale import codes_found, typed_codes

MAX_GROUPS = 1_000


class Cures(NamedTuple):
    """The advice that depends on how cutline was called."""

    drop: str
    event: str
    third_label: str = "Recode or remove the rows that are neither event nor non-event, such as open cases or totals."


SETTINGS = Cures(
    drop='Fill them in, or leave such rows out with missing="drop" (--missing drop).',
    event="event=LABEL (--event LABEL)",
    third_label="Leave out the rows that are neither event nor non-event, such as totals, with a condition like "
    'where="{condition}" (--where). For cases that are still open, use maturity (--maturity).',
)
KEYWORDS = Cures(drop="Fill them in, or drop such rows first.", event="pos_label=LABEL")
_NAME_THE_LEVELS = " For a rating in words, list its labels, the safest first, with levels (--levels Low,Medium,High)."
_NAME_THE_MARK = 'Name the decimal mark with decimal="point" or "comma" (--decimal point, --decimal comma).'


def _found(title: str, count: int, kind: str, place: str) -> str:
    if count == 1:
        return f"{title} has 1 {kind} value, at {place}"
    return f"{title} has {count:,} {kind} values, the first at {place}"


def no_rows(why: str = "") -> InputError:
    return InputError(f"There are no rows to evaluate{why or '. Check the file or the filter behind them'}.")


def none_picked(condition: str, left_out: LeftOut) -> InputError:
    if not left_out.rows:
        return no_rows()
    lacking = f", {left_out.undecided:,} of which lack a value that it needs" if left_out.undecided else ""
    return no_rows(
        f": the condition {quoted(condition, 200)} holds on none of the {left_out.rows:,} rows{lacking}. "
        "Change where (--where)"
    )


def unplaced(condition: str, rows: int) -> InputError:
    return InputError(
        f"holdout_where, {quoted(condition, 200)}, is neither true nor false on {plural(rows, 'row')}, for "
        "want of a value. Give them a side, by adding 'or COLUMN is missing' or 'and COLUMN is not missing'; or leave "
        'them out of both, with missing="drop" (--missing drop).'
    )


def one_sided(condition: str, *, every: bool, after_where: bool) -> InputError:
    share, step = ("all", "choose") if every else ("none", "confirm")
    picked, or_where = (" that where picks", " or where") if after_where else ("", "")
    return InputError(
        f"holdout_where, {quoted(condition, 200)}, holds on {share} of the rows{picked}, which leaves none to {step} "
        f"on. Change holdout_where (--holdout-where){or_where}."
    )


def not_comparable(title: str, wanted: str, count: int, place: str, value: object) -> InputError:
    return InputError(
        f"{_found(title, count, 'unreadable', place)}: {quoted(value)}. The condition needs a {wanted} there. "
        "Compare labels with text in 'quotes' and dates with one like 2024-07-15, or leave such rows out with "
        "another test."
    )


def missing(title: str, count: int, place: str, cures: Cures, codes: Sequence[float] = ()) -> InputError:
    coded = f", counting {series(typed_codes(codes))} as missing" if codes else ""
    return InputError(f"{_found(title, count, 'missing', place)}{coded}. {cures.drop}")


def blank_outcomes(title: str, count: int, place: str) -> InputError:
    return InputError(
        f"{_found(title, count, 'missing', place)}. Those rows do not lie surely on the risky side of a score, as "
        "declined applicants would. If they are cases still open, set maturity (--maturity). Otherwise fill them in, "
        'or judge outcomes on the other rows with missing="drop" (--missing drop).'
    )


def no_start(title: str, count: int, place: str) -> InputError:
    return InputError(
        f"{_found(title, count, 'missing', place)}. Fill them in or, for cases that never started, such as declined "
        'applicants, set missing="drop" (--missing drop): they then count as rows with no outcome.'
    )


def undeclared_codes(
    model: str,
    codes: Sequence[float],
    rows: int,
    span: tuple[float, float],
    declared: Sequence[float],
    models: Sequence[str],
) -> InputError:
    def setting(value: str) -> str:
        named = f"{model}={value}" if len(models) > 1 else value
        return f"no_score={quoted(named, 300)} (--no-score {quoted(named, 300) if ' ' in named else named})"

    to_declare = f'set {setting(",".join(typed_codes([*declared, *codes])))} and missing="drop" (--missing drop)'
    to_keep = f"set {setting('none')}"
    if declared:
        to_keep = f"empty the cells that hold codes and {to_keep}"
    scale = f"of its other values, which run from {span[0]:.7g} to {span[1]:.7g}"
    return codes_found(model, codes, rows, scale, to_declare, to_keep)


def infinite(title: str, count: int, place: str) -> InputError:
    return InputError(f"{_found(title, count, 'infinite', place)}. Cap such values or remove their rows.")


def negative(title: str, count: int, place: str, value: float) -> InputError:
    return InputError(f"{_found(title, count, 'negative', place)} ({value:g}). Use values from 0 up.")


def fractional(title: str, count: int, place: str, value: float) -> InputError:
    return InputError(
        f"{_found(title, count, 'fractional', place)} ({value}). A count is a whole number of rows; "
        "give sampling weights as weight (--weight)."
    )


def not_event_counts(title: str, count: int, place: str, kind: str, value: float, cure: str) -> InputError:
    return InputError(f"{_found(title, count, kind, place)} ({value:.15g}). {cure}")


def undefined_payoff(arithmetic: str, count: int, place: str) -> InputError:
    return InputError(
        f"{_found(f'The payoff term {quoted(arithmetic)}', count, 'undefined', place)}: it divides by zero "
        "or overflows. Mend the row, or bound the divisor with max()."
    )


def not_numbers(title: str, name: str, count: int, place: str, value: object, mark: str = "") -> InputError:
    if fold(str(value)) == fold(name):
        return InputError(f"The header is repeated at {place}. Remove the repeat.")
    cure = "Write a number, or leave the cell empty if it is missing."
    if title.startswith("The score column") and str(value)[:1].isalpha():
        cure += _NAME_THE_LEVELS
    if mark:
        cure = f"The decimal mark here is {quoted(mark)}; use the same one in every column."
    return InputError(f"{_found(title, count, 'non-numeric', place)}: {quoted(value)}. {cure}")


def unsettled_mark(title: str, place: str, value: str) -> InputError:
    return InputError(
        f"{title} has {quoted(value)} at {place}, where the mark could set off decimals or thousands, "
        f"and no other number settles it. {_NAME_THE_MARK}"
    )


def thousands_or_decimals(name: str, place: str, value: str, mark: str) -> InputError:
    own, other = ("point", "comma") if mark == "." else ("comma", "point")
    return InputError(
        f"The column {quoted(name)} has {quoted(value)} at {place}, among whole numbers under 1,000, so the {own} "
        f'could set off decimals or thousands. For decimals, set decimal="{own}" (--decimal {own}). For thousands, '
        f"save the column without them, or name the {other} if no column in use has a decimal {own}."
    )


def number_or_text(title: str, place: str, value: str) -> InputError:
    return InputError(
        f"{title} has {quoted(value)} at {place}, among text with decimal commas, so it could be a number "
        "or text with a thousands mark. Store the whole column as numbers."
    )


def _listed(labels: Sequence[str]) -> str:
    return " and ".join(map(quoted, labels))


def unnamed_event(title: str, labels: Sequence[str], cures: Cures) -> InputError:
    return InputError(
        f"{title} holds {_listed(labels)}, and the event is never guessed. Name the label that the score "
        f"warns of, with {cures.event}."
    )


def absent_event(title: str, event: str, labels: Sequence[str], cures: Cures) -> InputError:
    return InputError(
        f"{title} holds {_listed(labels)}, but never the event {quoted(event)}. "
        f"Name one of its labels, with {cures.event}."
    )


def extra_labels(title: str, counts: Mapping[str, int], rarest: str, place: str, cure: str) -> InputError:
    commonest = sorted(counts, key=lambda label: (-counts[label], label))[:6]
    listed = [f"{quoted(label)} ({plural(counts[label], 'row')})" for label in commonest]
    if len(counts) > len(listed):
        listed.append("...")
    return InputError(
        f"{title} must hold two labels, but has {len(counts):,}: {', '.join(listed)}. "
        f"{quoted(rarest)} is first at {place}. {cure}"
    )


def _at_least(count: int, more: bool) -> str:
    return f"over {count:,}" if more else f"{count:,}"


def not_labels(title: str, count: int, more: bool = False) -> InputError:
    return InputError(
        f"{title} must hold two labels, but has {_at_least(count, more)} different values. "
        "Is it a score or an identifier?"
    )


def too_many_groups(title: str, count: int, more: bool = False) -> InputError:
    return InputError(
        f"{title} has {_at_least(count, more)} groups, and the limit is {MAX_GROUPS:,}. "
        "Merge them, or use a coarser column."
    )


def too_many_dates(title: str, count: int, more: bool = False) -> InputError:
    return InputError(f"{title} has {_at_least(count, more)} different values, too many for dates. Name another.")


def none_old_enough(maturity: Maturity) -> InputError:
    return no_rows(
        f": no case is {maturity.in_words} old on {maturity.as_of}. Check as_of, or choose a shorter horizon"
    )


def not_a_column(name: str) -> InputError:
    return InputError(f"{name!r} must be one column, with one plain value for each row.")


def not_numeric_type(title: str, kind: str) -> InputError:
    cure = "Cast it to a number in the engine, or pass the file's path."
    if title.startswith("The score column"):
        cure += _NAME_THE_LEVELS
    return InputError(f"{title} has the type {kind}. {cure}")


def vectors(name: str) -> InputError:
    return InputError(
        f"The column {quoted(name)} holds MLlib vectors. Import vector_to_array from pyspark.ml.functions, and take "
        f"the event's element, which for the label 1 is table.withColumn('p', vector_to_array({quoted(name)})[1])."
    )


def changed() -> InputError:
    return InputError(
        "The table changed between two passes over it. If it is being written to, or its query samples rows or draws "
        "random numbers, save or cache it first."
    )


def outsized(title: str, count: int, place: str) -> InputError:
    return InputError(
        f"{_found(title, count, 'outsized', place)}. Rescale or mend it: amounts, weights and counts may be 0, "
        "or from 1e-50 to 1e50 in size."
    )


def mixed_currencies(title: str, first: str, other: str, place: str) -> InputError:
    return InputError(
        f"{title} mixes currencies: {quoted(first)}, and {quoted(other)} at {place}. "
        "Convert the amounts to one currency, and write it in one way."
    )


def check_same_columns(first: tuple[str, Mapping[str, Any]], other: tuple[str, Mapping[str, Any]]) -> None:
    """Refuse two files, each given with the types of the columns used, unless they can be one table."""
    for name in {**first[1], **other[1]}:
        if first[1].get(name) != other[1].get(name):
            a, b = (f"{types.get(name, 'absent')} in {file}" for file, types in (first, other))
            raise InputError(
                f"The files differ: the column {quoted(name)} is {a} but {b}. Give it one name and one type "
                "in every file."
            )


def not_dates(title: str, count: int, place: str, value: str) -> InputError:
    return InputError(
        f"{_found(title, count, 'unreadable', place)}: {quoted(value)}. Write dates like 2024-07-15, "
        "15/07/2024, Jul 2024 or 2024-Q3, with day and month in one order throughout."
    )


def unsettled_order(title: str, place: str | None, value: str, other: str = "month") -> InputError:
    return InputError(
        f"{title} has {quoted(value)}{f' at {place}' if place else ''}, where day and {other} could be swapped, and no "
        'other date settles it. Give their order with date_order="dmy", "mdy" or "ymd" (--date-order dmy).'
    )
