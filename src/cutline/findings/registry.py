"""The record of each kind of finding, which the review and the manual's index both read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from cutline.results.evaluation import Finding

SEVERITIES = ("critical", "warning", "info")
Messages = Iterator[str]


@dataclass(frozen=True)
class Rule:
    code: str
    severity: str
    meaning: str
    advice: str
    kinds: tuple[str, ...]
    check: Callable[[Any], Messages]


RULES: dict[str, Rule] = {}


def finding(
    severity: str, advice: str, kinds: tuple[str, ...] = ("evaluation",)
) -> Callable[[Callable[[Any], Messages]], Rule]:
    """Register a function that yields messages. Its name is the code, and its docstring the meaning."""

    def register(check: Callable[[Any], Messages]) -> Rule:
        RULES[check.__name__] = Rule(check.__name__, severity, check.__doc__ or "", advice, kinds, check)
        return RULES[check.__name__]

    return register


ANY_TABLE = ("evaluation", "matrix")


def review(result: Any) -> tuple[Finding, ...]:
    """Every finding that a result raises, the gravest first."""
    rules = sorted((r for r in RULES.values() if result.kind in r.kinds), key=lambda r: SEVERITIES.index(r.severity))
    return tuple(Finding(r.code, r.severity, message, r.advice) for r in rules for message in r.check(result))
