"""What is saved about prices."""

from dataclasses import dataclass

from cutline.core.estimate import Estimate


@dataclass(frozen=True)
class PriceBand:
    """A grade, or a range of scores. Under `lending` a rate is the margin for the whole period, not for a year."""

    band: str
    rows: float
    """Those with an outcome, of which all the figures are."""
    unlabelled: float
    observed: Estimate
    break_even_apr: Estimate
    """The one rate at which its loans, each with its own amount and term, would together have earned nothing."""
    profit: Estimate
    profit_per_unit: Estimate
    lent: float | None = None
    charged_apr: float | None = None
    """The mean, by amount."""
    declined: float | None = None
    """The share of its rows that the recommended rule declines."""
    below_cost: bool = False
    """Whether it surely loses at the rates charged, allowing for the number of bands."""
    partial: bool = False
    """Whether so many of its applicants were declined that its loans need not be like them."""
    rounded: bool = False
    """Whether its money and rates are rounded, by about what one loan adds, so that none can be read from them."""
    from_score: float | None = None
    to_score: float | None = None
    """A range of scores holds its `from_score`, and not this."""


@dataclass(frozen=True)
class TypicalLoan:
    """The mean of the good loans, or of the bad ones."""

    amount: float
    earns: float


@dataclass(frozen=True)
class Pricing:
    model: str
    """That of the decision, or else the first."""
    bands: tuple[PriceBand, ...]
    """The safest first."""
    good_loan: TypicalLoan
    bad_loan: TypicalLoan
    shortest_term: float | None = None
    """In months, of instalment loans."""


@dataclass(frozen=True)
class UnitProfit:
    """The decision's honest profit, in sizes that do not depend on that of the table."""

    per_case: Estimate
    """For each row with an outcome, passed or flagged."""
    per_unit_lent: Estimate
