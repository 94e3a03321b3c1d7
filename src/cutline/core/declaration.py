"""What is known of a setting beside its type and its default."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any, Literal, NamedTuple

Inheritance = Literal["default", "fixed"]


class Question(Enum):
    """What an option helps to answer. The help and the manual group them so, in this order."""

    COLUMNS = "What happened, and what was predicted?"
    ROWS = "Which rows count, and for how much?"
    DECISION = "Which rule is best?"
    HOLDOUT = "Does it hold on other rows?"
    GROUPS = "Does it hold in every group and period?"
    GRADES = "Do the grades hold?"
    WHY = "Why?"
    MAP = "How is the score to be recalibrated?"
    BASELINE = "Which rule is in use?"
    READING = "How is the file to be read?"
    FIGURES = "How are the figures to be given?"
    OUTPUT = "What is to be shown and saved?"


class Option(NamedTuple):
    """How a flag shows on the command line."""

    question: Question
    value: str
    """What the flag takes: nothing if it is a switch, and `...` at the end if it may be repeated."""
    help: str

    @property
    def repeatable(self) -> bool:
        return self.value.endswith("...")

    @property
    def full_help(self) -> str:
        return f"{self.help} Repeatable." if self.repeatable else self.help


@dataclass(frozen=True, kw_only=True)
class Declaration:
    """All that is known of a setting beside its type and default."""

    option: Option
    read: Callable[..., Any] | None = None
    """`read(value, key)` checks a user's value. A setting with no reader takes a column's name or an array, and
    several of them if its flag is repeatable."""
    patterns: bool = False
    """Whether it takes many columns: names in which `*` stands for any text, or a table of its own."""
    per_model: bool = False
    """Whether `read` also takes the names of the models, and the levels of those that are ratings."""
    inherited: Inheritance | None = None
    """Whether `monitor` takes the baseline's value: as a default that a keyword may override, or fixed as saved."""
