"""What the verdict says of a score that looks as if it had seen the outcome."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.core import formatting
from cutline.core.sentences import Rank, Sentence

if TYPE_CHECKING:
    from cutline.result import Evaluation


def the_suspicion(result: Evaluation) -> list[Sentence]:
    """What was seen, and what to check before anything is done about it."""
    names = result.suspected_leaks
    if not names:
        return []
    aucs = formatting.series((formatting.decimal(result[name].ranking.roc_auc.value) for name in names), 3)
    if len(names) == 1:
        seen, them, each = f"{names[0]} looks as if it had seen the outcome: its AUC is {aucs}.", "it", "it"
    else:
        seen = f"{formatting.series(names, 3)} look as if they had seen the outcome: their AUCs are {aucs}."
        them, each = "them", "each"
    act = "rely on" if result.settings.score[0] in names else "switch to"
    check = (
        f"Do not {act} {them} on this evidence: first check that {each} uses only what is known at the time of the "
        "decision, and was not trained on these rows."
    )
    return [Sentence(seen, Rank.DOUBT), Sentence(check, Rank.DOUBT)]


def who_is_set_aside(result: Evaluation) -> str:
    """For a section in which such a challenger is seen to do better than the advice."""
    if not result.set_aside:
        return ""
    return f"The advice leaves out {formatting.series(result.set_aside, 3)}, which may have seen the outcome."
