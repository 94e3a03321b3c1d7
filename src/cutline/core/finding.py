"""Findings: the traps that a reader must know of, each with a stable code, a severity and advice."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from cutline.core.parsing import printable

Severity = Literal["critical", "warning", "info"]
SEVERITIES = ("critical", "warning", "info")


class Claim(NamedTuple):
    """A finding's message, where it is about one model or need not touch the decision. A plain string always does."""

    message: str
    model: str | None = None
    """The model that it is about. A claim about one that is not recommended does not bear on the decision."""
    bears_on_decision: bool = True
    """False if the recommended rule would be the same, and as safe, without it."""


Messages = Iterator[str | Claim]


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
    model : str or None
        The model that it is about, if it is about just one.
    bears_on_decision : bool
        Whether it bears on the recommended rule or, in monitoring, on the one in use. Only such a finding is on the
        first screen.
    """

    code: str
    severity: Severity
    message: str
    advice: str
    model: str | None = None
    bears_on_decision: bool = True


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


def review(result: Any, kinds: Iterable[FindingKind], lead: str) -> tuple[Finding, ...]:
    """Every finding that a result raises, the gravest first. `lead` is the model that the decision rests on."""
    findings = []
    for kind in sorted(kinds, key=lambda kind: SEVERITIES.index(kind.severity)):
        for said in kind.check(result):
            claim = Claim(said) if isinstance(said, str) else said
            bears = claim.bears_on_decision and claim.model in (None, lead) and kind.severity != "info"
            findings.append(
                Finding(kind.code, kind.severity, printable(claim.message), kind.advice, claim.model, bears)
            )
    return tuple(findings)
