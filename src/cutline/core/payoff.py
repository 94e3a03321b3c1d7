"""What each of the four outcomes of a decision is worth."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from types import EllipsisType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cutline.core import expression
from cutline.core.errors import InputError
from cutline.core.expression import Expression
from cutline.core.frozen import FrozenDict
from cutline.core.loan import TERM_WITH_UNIT, Loan
from cutline.core.parsing import assignments, choice, keyword, looks_numeric, number, quoted, split

CELLS = ("tp", "fp", "fn", "tn")
PRESETS = {
    "lending": ("exposure", "margin", "lgd"),
    "fraud": ("amount", "review_cost", "recovery"),
    "screening": ("benefit", "harm", "test_cost"),
}
_LOAN = tuple(each.name for each in fields(Loan))
_CALLS = {**PRESETS, "instalment": _LOAN, "installment": _LOAN, "realised": ("cash",)}
_OPTIONAL = ("recovery", "test_cost", "funding", "cost")
MAX_SIZE = 1e30
MAX_SHARE = 2  # of the amount; anything larger is taken for a percentage
Worth = float | str | ArrayLike


@dataclass(frozen=True, init=False, repr=False)
class Payoff:
    """What each cell of the confusion matrix is worth: gains positive, losses negative.

    A worth is a number, arithmetic on columns such as `"-0.6*balance"`, or an array with a value for each row.

    Parameters
    ----------
    tp, fn : worth, default 0
        Of an event that is flagged, and of one that is passed.
    fp, tn : worth, default 0
        Of a non-event that is flagged, and of one that is passed.
    preset : {"lending", "fraud", "screening"}, optional
        Whose words to use. The methods of these names set it.
    amount : worth or None, optional
        The size of a case, for exposure and rates by amount. By default, the only column that the cells use.
    arrays : mapping of str to array-like, optional
        Values for columns that the cells name and the table lacks. They are not saved.
    loan : optional
        The arguments of `instalment`, which sets it.

    Examples
    --------
    >>> import cutline as cl
    >>> cl.Payoff(fn=-50, tn=5).break_even == 1 / 11
    True
    """

    tp: float | str = 0.0
    fp: float | str = 0.0
    fn: float | str = 0.0
    tn: float | str = 0.0
    preset: str | None = None
    amount: float | str | None = None
    arrays: Mapping[str, ArrayLike] = field(default_factory=dict, compare=False, metadata={"saved": False})
    loan: Loan | None = field(default=None, metadata={"omit_none": True})

    def __init__(
        self,
        *,
        tp: Worth = 0.0,
        fp: Worth = 0.0,
        fn: Worth = 0.0,
        tn: Worth = 0.0,
        preset: str | None = None,
        amount: Worth | EllipsisType | None = ...,
        arrays: Mapping[str, ArrayLike] | None = None,
        loan: Loan | None = None,
    ) -> None:
        held = dict(arrays or {})
        cells = {name: _cell(name, v, held) for name, v in zip(CELLS, (tp, fp, fn, tn), strict=True)}
        vars(self).update(cells, preset=preset and choice("preset", preset, PRESETS), arrays=held, amount=None)
        if isinstance(amount, EllipsisType):
            only = len(self.columns) == 1 and self.columns[0] not in held
            amount = expression.write(self.columns[0]) if only else None
        vars(self)["amount"] = None if amount is None else _cell("amount", amount, held)
        vars(self).update(arrays=FrozenDict(held), loan=loan)

    @classmethod
    def lending(cls, exposure: Worth, margin: Worth, lgd: Worth) -> "Payoff":
        """An approved loan earns `margin * exposure` if repaid and loses `lgd * exposure` if not.

        Parameters
        ----------
        exposure : worth
            The amount lent.
        margin, lgd : worth
            The margin and the loss given default, as positive shares of the exposure. The margin is net of costs, and
            for the whole time in which defaults are counted, so it is a yearly rate only if that is a year.

        Returns
        -------
        Payoff

        Examples
        --------
        >>> import cutline as cl
        >>> cl.Payoff.lending("balance", margin=0.1, lgd=0.4).break_even
        0.2
        """
        (size, earned, lost), arrays = _arguments(exposure=exposure, margin=margin, lgd=lgd)
        _check_share("margin", earned)
        _check_share("lgd", lost)
        return cls(tn=f"{earned}*{size}", fn=f"-{lost}*{size}", preset="lending", amount=size, arrays=arrays)

    @classmethod
    def instalment(
        cls,
        amount: Worth,
        apr: Worth,
        term: Worth,
        lgd: Worth,
        prepayment: Worth,
        default_at: Worth,
        funding: Worth = 0,
        cost: Worth = 0,
    ) -> "Payoff":
        """A loan with level monthly payments, valued over its whole life. `installment` is the same.

        The event must be a default at any time in the term.

        Parameters
        ----------
        amount : worth
            The amount lent.
        apr : worth
            The nominal yearly rate, such as 0.12, up to 2. A twelfth of it is charged each month.
        term : worth
            In months, up to 600. A number may carry its unit, as in `"3m"` or `"3y"`.
        lgd : worth
            The share of the balance at default that is lost.
        prepayment : worth
            The share of the good loans still running that is repaid early each year.
        default_at : worth
            How far through the term a default falls, from 0 to 1.
        funding : worth, default 0
            The yearly cost of the money, at which all cash is discounted.
        cost : worth, default 0
            The money that making one loan costs.

        Returns
        -------
        Payoff
            With `tn` what a repaid loan earns, and `fn` what a defaulted one does.

        Examples
        --------
        >>> import cutline as cl
        >>> loan = cl.Payoff.instalment(10_000, 0.12, 36, lgd=0.6, prepayment=0.2, default_at=0.25, funding=0.04)
        >>> round(loan.tn), round(loan.fn)
        (1017, -4247)
        """
        unit = term.strip() if isinstance(term, str) and TERM_WITH_UNIT.fullmatch(term.strip()) else None
        given = amount, apr, 0 if unit else term, lgd, prepayment, default_at, funding, cost
        texts, arrays = _arguments(**dict(zip(_LOAN, given, strict=True)))
        named = dict(zip(_LOAN, map(_as_argument, texts), strict=True))
        loan = Loan(**named | {"term": unit or named["term"]})
        repaid, defaulted = loan.cell("repaid"), loan.cell("defaulted")
        return cls(tn=repaid, fn=defaulted, preset="lending", amount=texts[0], arrays=arrays, loan=loan)

    installment = instalment

    @classmethod
    def fraud(cls, amount: Worth, review_cost: Worth, recovery: Worth = 1) -> "Payoff":
        """Every review costs `review_cost`; one that finds fraud saves `recovery * amount`.

        Parameters
        ----------
        amount, review_cost : worth
            The size of a case and the cost of one review, as positive money.
        recovery : worth, default 1
            The share of the amount that a review saves.

        Returns
        -------
        Payoff

        Examples
        --------
        >>> import cutline as cl
        >>> cl.Payoff.fraud(200, review_cost=5).break_even
        0.025
        """
        (size, cost, share), arrays = _arguments(amount=amount, review_cost=review_cost, recovery=recovery)
        _check_share("recovery", share)
        return cls(tp=f"{share}*{size}-{cost}", fp=f"-{cost}", preset="fraud", amount=size, arrays=arrays)

    @classmethod
    def screening(cls, benefit: Worth, harm: Worth, test_cost: Worth = 0) -> "Payoff":
        """Referring a case gains `benefit`, referring anyone else loses `harm`, and all pay `test_cost`.

        Parameters
        ----------
        benefit, harm : worth
            Positive, and in one unit.
        test_cost : worth, default 0
            What scoring one person costs, in that unit.

        Returns
        -------
        Payoff

        Examples
        --------
        >>> import cutline as cl
        >>> cl.Payoff.screening(benefit=9, harm=1).break_even
        0.1
        """
        (gain, loss, cost), arrays = _arguments(benefit=benefit, harm=harm, test_cost=test_cost)
        paid = "" if cost == "0" else f"-{cost}"
        return cls(tp=gain + paid, fp=f"-{loss}{paid}", fn=paid or 0, tn=paid or 0, preset="screening", arrays=arrays)

    @classmethod
    def realised(cls, cash: Worth) -> "Payoff":
        """Each passed case earns what it really did, and a flagged one nothing.

        Such cash is known only afterwards, so it values rules but none is built on it.

        Parameters
        ----------
        cash : column or arithmetic on columns
            All that a case paid less all that it cost, so that a loss is negative.

        Returns
        -------
        Payoff
            With `tn` and `fn` both `cash`.

        Examples
        --------
        >>> import cutline as cl
        >>> cl.Payoff.realised("cash")
        Payoff(fn='cash', tn='cash')
        """
        (text,), arrays = _arguments(cash=cash)
        if looks_numeric(text):
            raise InputError("A realised payoff takes the column of what each case earned, not one number for all.")
        return cls(fn=text, tn=text, amount=None, arrays=arrays)

    @classmethod
    def parse(cls, given: "Payoff | str | Mapping[str, Any]") -> "Payoff":
        """A payoff from `"fn=-50,tn=5"`, `"lending(exposure=balance,margin=15%,lgd=50%)"` or a mapping.

        Parameters
        ----------
        given : Payoff, str or mapping
            The cells by name, or a preset and its arguments.

        Returns
        -------
        Payoff

        Examples
        --------
        >>> import cutline as cl
        >>> cl.Payoff.parse({"fn": -50, "tn": 5})
        Payoff(fn=-50.0, tn=5.0)
        """
        if isinstance(given, Payoff):
            return given
        if isinstance(given, Mapping):
            return cls._from_mapping({keyword(str(name)): value for name, value in given.items()})
        if not isinstance(given, str) or not given.strip() or len(given) > 5 * expression.MAX_LENGTH:
            raise InputError(f"Cannot read the payoff {quoted(given)}. Write it like fn=-50,tn=5.")
        call = re.fullmatch(r"(\w+)\s*(?:\((.*)\)|:(.*))", given.strip(), flags=re.DOTALL)
        if call is None:
            return cls._from_mapping(assignments(given, "payoff", CELLS))
        preset = choice("payoff preset", call[1], _CALLS)
        names, items = _CALLS[preset], split(call[2] or call[3] or "")
        named = [f"{names[i]}={v}" if "=" not in v and i < len(names) else v for i, v in enumerate(items)]
        return cls._from_mapping({preset: assignments(",".join(named), f"{preset} payoff", names)})

    @classmethod
    def _from_mapping(cls, given: Mapping[str, Any]) -> "Payoff":
        if isinstance(given.get("loan"), Mapping):  # as it is saved
            given = {"instalment": given["loan"]}
        if "preset" in given and not given.keys() & set(CELLS):
            given = {keyword(str(given["preset"])): {k: v for k, v in given.items() if k != "preset"}}
        for preset, names in _CALLS.items():
            if given.keys() == {preset} and isinstance(given[preset], Mapping):
                values = {choice(f"{preset} argument", k, names): v for k, v in given[preset].items()}
                if absent := [name for name in names if name not in values and name not in _OPTIONAL]:
                    raise InputError(f"The {preset} payoff also needs {' and '.join(absent)}.{_why_needed(absent)}")
                return getattr(cls, preset)(**values)
        return cls(**{choice("payoff cell", k, (*CELLS, "preset", "amount")): v for k, v in given.items()})

    def expression(self, cell: str) -> Expression:
        """One cell as parsed arithmetic.

        Parameters
        ----------
        cell : {"tp", "fp", "fn", "tn", "amount"}
            Which to give.

        Returns
        -------
        Expression
            A float if the cell uses no column.
        """
        value = getattr(self, cell)
        return expression.parse(value) if isinstance(value, str) else float(value or 0)

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that the cells use."""
        used = (expression.columns_in(self.expression(cell)) for cell in (*CELLS, "amount"))
        return tuple(dict.fromkeys(name for names in used for name in names))

    @property
    def _without_arrays(self) -> "Payoff":
        """An equal payoff for the key of a cache, which would otherwise keep the user's arrays alive."""
        return replace(self, arrays={}) if self.arrays else self

    @property
    def is_realised(self) -> bool:
        """Whether passing earns the same column whatever the outcome, which only realised cash can."""
        return isinstance(self.fn, str) and self.expression("fn") == self.expression("tn") and not (self.tp or self.fp)

    @property
    def stakes(self) -> tuple[float, float] | None:
        """What a missed event and a false alarm cost, in proportion, if that is the same on every row."""
        net: dict[Expression | None, list[float]] = {}
        for cell, side, sign in (("tp", 0, 1), ("fn", 0, -1), ("tn", 1, 1), ("fp", 1, -1)):
            scale, rest = expression.factor(self.expression(cell))
            net.setdefault(rest, [0.0, 0.0])[side] += sign * scale
        stakes = [(loss, gain) for loss, gain in net.values() if loss or gain] or [(0.0, 0.0)]
        return stakes[0] if len(stakes) == 1 else None

    @property
    def break_even(self) -> float | None:
        """The probability of the event above which flagging pays, or None if there is no single one."""
        loss, gain = self.stakes or (0.0, 0.0)
        return gain / (gain + loss) if min(loss, gain) >= 0 and loss + gain > 0 else None

    def __str__(self) -> str:
        if self.loan:
            return str(self.loan)
        cells = {name: getattr(self, name) for name in CELLS}
        text = {name: v if isinstance(v, str) else expression.write(v) for name, v in cells.items() if v}
        return ",".join(f"{name}={value}" for name, value in text.items()) or "tp=0"

    def __repr__(self) -> str:
        if self.loan:
            return f"Payoff.parse({str(self)!r})"
        return f"Payoff({', '.join(f'{c}={getattr(self, c)!r}' for c in CELLS if getattr(self, c))})"


def _cell(name: str, value: Worth, arrays: dict[str, ArrayLike]) -> float | str:
    """A number or checked text. An array is put among `arrays`, under a name that the text refers to."""
    if not isinstance(value, str) and np.ndim(value):
        arrays[f"{name} values"] = value
        return f"{name} values"
    parsed = expression.parse(value.strip()) if isinstance(value, str) else number(value, f"The payoff's {name}")
    if (size := abs(expression.factor(parsed)[0])) and not 1 / MAX_SIZE <= size <= MAX_SIZE:
        raise InputError(f"The payoff's {name} must be 0, or between {1 / MAX_SIZE:g} and {MAX_SIZE:g} in size.")
    return parsed + 0.0 if isinstance(parsed, float) else str(value).strip()


def _arguments(**given: Worth) -> tuple[list[str], dict[str, ArrayLike]]:
    """A preset's arguments as text to build cells from. Text is a column's name unless it is plainly more."""
    arrays: dict[str, ArrayLike] = {}
    texts = []
    for name, value in given.items():
        if isinstance(value, str) and value.strip() and _is_name(value):
            value = expression.write(value.strip())
        cell = _cell(name, value, arrays)
        if isinstance(cell, float) and cell < 0:
            raise InputError(f"Give {name} as a positive amount, not {cell:g}: the preset sets the signs.")
        texts.append(expression.write(expression.parse(cell) if isinstance(cell, str) else cell))
    return texts, arrays


def _is_name(text: str) -> bool:
    return not (looks_numeric(text) or set(text) & set("*`\"'"))


def _as_argument(text: str) -> str:
    """Written arithmetic, such that a preset reads it back as that and not as a column's name."""
    return f"1*{text}" if _is_name(text) and expression.parse(text) != text else text


def _why_needed(absent: list[str]) -> str:
    if not {"prepayment", "default_at"} & set(absent):
        return ""
    return (
        " Early repayment and the timing of defaults move the money too much to be guessed. Give the share of good "
        "loans that is repaid early each year, as in prepayment=20%, and how far through the term a default falls, "
        "as in default_at=40%."
    )


def _check_share(name: str, text: str) -> None:
    if looks_numeric(text) and float(text) > MAX_SHARE:
        raise InputError(f"{name} is a share of the amount, so {text} is too large. Did you mean {text}%?")
