"""The command that starts a next step, on the new rows as this run read them."""

import re
from collections.abc import Sequence

from cutline.analyses.monitoring.model_tests import ModelTests
from cutline.core.settings import Settings

Flags = list[tuple[str, object]]
"""Settings with their values. One that is None or empty is left out."""
_WATCHED_LISTS = ("inputs", "grade_order", "grade_edges")
_TUNING = ("assurance", "beta", "test_harm", "max_fpr", "confidence", "seed", "job")


def command_for(verb: str, tests: ModelTests, files: Sequence[str], cutoff_by: str | None = None) -> str:
    """`verb` is `evaluate`, which makes a new baseline, or `recalibrate`."""
    settings, flags = tests.settings, _to_read(tests)
    if settings.maturity or verb == "evaluate":
        flags += [("date", settings.date), ("date_order", settings.date_order)]
    if verb == "evaluate":
        flags += _to_choose(settings, cutoff_by) + _as_before(tests.baseline.settings)
    typed = [f"--{key.replace('_', '-')} {_word(value)}" for key, value in flags if value not in (None, "")]
    saved = "map.json" if verb == "recalibrate" else "new_baseline.json"
    return " ".join(["cutline", verb, *map(_word, files or ["FILE"]), *typed, "--json", saved])


def _to_read(tests: ModelTests) -> Flags:
    settings, name = tests.settings, tests.name
    maturity, has_blanks = settings.maturity, tests.source.origin.dropped or tests.source.tally(name).unlabelled
    dates = maturity and f"event_date={maturity.event_date},as_of={maturity.as_of},horizon={maturity.horizon}"
    return [
        ("event_count" if settings.event_count else "outcome", None if maturity else settings.outcome),
        ("maturity", dates),
        ("score", name),
        ("levels", ",".join(settings.levels.get(name, ()))),
        ("higher_is_safer", name if name in settings.higher_is_safer else None),
        ("missing", "drop" if has_blanks else None),
        *(("no_score", code) for code in (*settings.no_score.get(name, ()), *settings.unrated.get(name, ()))),
        *((key, getattr(settings, key)) for key in ("event", "where", "count", "weight", "id", "prevalence")),
        *((key, getattr(settings, key)) for key in ("encoding", "sheet", "decimal")),
    ]


def _to_choose(settings: Settings, cutoff_by: str | None) -> Flags:
    test = settings.follow_up
    flags: Flags = [("payoff", settings.payoff), ("maximize", settings.maximize)]
    flags += [("limit", limit) for limit in settings.limits]
    if settings.amount_metrics:
        amount = settings.payoff.amount if settings.payoff else None
        flags += [("exposure", settings.exposure or amount), ("lgd", settings.lgd)]
    flags += [("follow_up", test and ",".join(f"{k}={v}" for k, v in vars(test).items() if v is not None))]
    flags += [("cutoff_by", cutoff_by or settings.cutoff_by)]
    # The new baseline is to watch all that the old one did.
    flags += [("by", column) for column in settings.by]
    flags += [(key, ",".join(map(str, getattr(settings, key) or ()))) for key in _WATCHED_LISTS]
    flags += [(key, getattr(settings, key)) for key in ("grade", "period", "correlation", "currency")]
    return flags


def _as_before(saved: Settings) -> Flags:
    """The baseline's settings that need no column, where they are not the defaults."""
    usual = Settings()
    return [(key, getattr(saved, key)) for key in _TUNING if getattr(saved, key) != getattr(usual, key)]


def _word(value: object) -> str:
    """In the double quotes that every shell takes, unless a POSIX shell would still act on what is inside them."""
    import shlex

    text = str(value)
    if re.fullmatch(r"[\w./=-]+", text):
        return text
    return shlex.quote(text) if re.search(r'["$`!]|\\$', text) else f'"{text}"'
