"""Findings: the traps that a reader must know of, each with a stable code, a severity and advice."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from cutline.core.parsing import printable

Severity = Literal["critical", "warning", "info"]
SEVERITIES = ("critical", "warning", "info")
Messages = Iterator[str]


@dataclass(frozen=True)
class Finding:
    """Something that a reader of the result must know.

    Attributes
    ----------
    code : str
        A stable name, for programs to test.
    severity : {"critical", "warning", "info"}
        How far it undermines the result.
    message, advice : str
        What was found, and what to do about it.
    """

    code: str
    severity: Severity
    message: str
    advice: str


@dataclass(frozen=True)
class FindingKind:
    code: str
    severity: Severity
    meaning: str
    advice: str
    check: Callable[[Any], Messages]
    """Gives a message for each case of it in a result."""


class Findings(list[FindingKind]):
    """One analysis's kinds of finding. As a decorator it adds one: the code is its name, the meaning its docstring."""

    def __call__(self, severity: Severity, advice: str) -> Callable[[Callable[[Any], Messages]], FindingKind]:
        def add(check: Callable[[Any], Messages]) -> FindingKind:
            self.append(FindingKind(check.__name__, severity, check.__doc__ or "", advice, check))
            return self[-1]

        return add


def review(result: object, kinds: Iterable[FindingKind]) -> tuple[Finding, ...]:
    """Every finding that a result raises, the gravest first."""
    return tuple(
        Finding(kind.code, kind.severity, printable(message), kind.advice)
        for kind in sorted(kinds, key=lambda kind: SEVERITIES.index(kind.severity))
        for message in kind.check(result)
    )
