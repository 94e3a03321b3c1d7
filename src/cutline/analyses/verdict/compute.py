"""The conclusion, in three sentences: what to change, the rule, and what that should earn. Then its grounds."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.analyses.base import Analysis
from cutline.analyses.grades.wording import back_test_sentences, tested_models
from cutline.analyses.holdout.wording import the_confirmation, the_grounds
from cutline.analyses.predictions.compute import only_predictions
from cutline.analyses.predictions.wording import on_predictions
from cutline.analyses.ranking.wording import the_ranking
from cutline.analyses.trade_offs.wording import the_probabilities
from cutline.analyses.unlabelled.wording import passed_by_the_advice, what_is_passed
from cutline.analyses.verdict.challengers import on_the_challengers
from cutline.analyses.verdict.decision import on_the_decision
from cutline.analyses.verdict.leaks import the_suspicion
from cutline.analyses.verdict.unmet_limits import infeasible, of_unseen_ranges, within_luck
from cutline.core.sentences import Rank, Sentence, verdict_of
from cutline.core.words import words_for

if TYPE_CHECKING:
    from cutline.result import Evaluation


# The findings that the verdict must open with.
_UNDERMINING = (
    "payoff_rewards_mistakes",
    "payoff_is_nothing",
    "score_may_be_confidence",
    "score_runs_wrong_way",
    "cutoff_off_the_scale",
    "objective_needs_limit",
    "periods_immature",
)


def verdict(result: Evaluation) -> str:
    return verdict_of(sentences(result))


def sentences(result: Evaluation) -> list[Sentence]:
    """All that there is to say in conclusion."""
    eligible = result._eligible
    said = _with_the_holdout(eligible, _conclusion(eligible))
    if eligible.suspected_leaks:  # the champion itself, which nothing can replace on such a comparison
        said = _withheld(said, "Should it prove sound, the conclusion is this.")
    return [*doubts(result), *the_suspicion(result), *said]


def _conclusion(result: Evaluation) -> list[Sentence]:
    name, chosen = result.recommended, result.chosen
    if not result.both_classes:
        words = words_for(result.settings)
        absent = words.others if result.events else words.events
        said = [Sentence(f"No model can be judged: these rows hold no {absent}.", Rank.ACTION)]
    elif only_predictions(result.settings, result.models):
        said = [Sentence(text, Rank.ACTION) for text in on_predictions(result)]
    elif name is None:
        said = infeasible(result)
    elif chosen is None:
        said = [*_back_tests(result, name), *on_the_challengers(result), *_ranking(result, name)]
        said += _without_outcomes(result, name)
    elif not chosen.feasible:
        said = within_luck(result, chosen)
    else:
        said = [*on_the_decision(result, chosen), *_without_outcomes(result, name)]
    return said


def doubts(result: Evaluation) -> list[Sentence]:
    """The first finding that undermines all the rest."""
    found = [finding.message for finding in result.findings if finding.code in _UNDERMINING]
    return [Sentence("Check the set-up first.", Rank.DOUBT), Sentence(found[0], Rank.DOUBT)] if found else []


def _with_the_holdout(result: Evaluation, advice: list[Sentence]) -> list[Sentence]:
    confirmation, grounds = the_confirmation(result), the_grounds(result)
    if result.confirmed != "no":
        rank = Rank.PROOF if result.confirmed else Rank.CAVEAT
        apart = grounds.replace("On the holdout its ", "On the holdout the decision's ")  # other rules may precede it
        return [Sentence(grounds, Rank.GROUNDS, apart), *advice, Sentence(confirmation, rank)]
    return [
        Sentence(confirmation, Rank.ACTION),
        Sentence(grounds, Rank.ACTION),
        *_withheld(advice, "On the other rows the advice was this."),
    ]


def _withheld(advice: list[Sentence], opening: str) -> list[Sentence]:
    """The advice as grounds, and so out of the verdict."""
    foremost = " ".join(each.text for each in advice if each.text and each.rank <= Rank.EFFECT)
    return [
        Sentence(f"{opening} {foremost}", Rank.GROUNDS),
        *(each._replace(rank=Rank.DETAIL) for each in advice if each.rank > Rank.EFFECT),
    ]


def _back_tests(result: Evaluation, name: str) -> list[Sentence]:
    tested = [each for each in tested_models(result) if result.settings.grade or each == name]
    return [sentence for each in tested for sentence in back_test_sentences(result, each, each)]


def _ranking(result: Evaluation, name: str) -> list[Sentence]:
    ranking = result.models[name].ranking
    if ranking.roc_auc.value is None:
        ranks = f"has no AUC, as {ranking.roc_auc.reason}"
    else:
        ranks = f"has {the_ranking(result.settings, ranking)}"
    among = " on the rows with an outcome" if result.unlabelled else ""
    asked = "" if result.models[name].grades else "To choose a cutoff, give a payoff or a metric to maximize."
    low, high = ranking.roc_auc.interval
    luck = ", which could be chance" if ranking.roc_auc.low is not None and low <= 0.5 <= high else ""
    probabilities = the_probabilities(result, name)
    # A table of cutoffs ends with the way to a payoff, so the summary need not make room to say it twice.
    crowded = probabilities and (result.comparisons or result.holdout)
    return [
        Sentence(f"{name} {ranks}{among}{luck}.", Rank.EFFECT),
        Sentence(probabilities, Rank.EFFECT),
        Sentence(asked, Rank.DETAIL if crowded else Rank.CAVEAT),
    ]


def _without_outcomes(result: Evaluation, name: str) -> list[Sentence]:
    """What selection leaves unknown. Outcomes that are missing all over the scale bias nothing."""
    if not result.selected:
        return []
    passed = what_is_passed(result, passed_by_the_advice(result) if result.chosen else None, "The cutoff")
    return [*of_unseen_ranges(result, name), Sentence(passed, Rank.CAVEAT)]


VERDICT = Analysis("verdict")
