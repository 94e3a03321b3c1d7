"""What to do about each alarm, read from the pattern of the checks."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cutline.analyses.monitoring.command import command_for
from cutline.analyses.monitoring.model_tests import ModelTests
from cutline.analyses.monitoring.records import SHIFTS, Action, Check, Drift, NextStep
from cutline.analyses.options.records import Option, counterpart
from cutline.analyses.options.wording import the_instruction
from cutline.core import formatting
from cutline.core.binomial import log_odds
from cutline.core.estimate import Estimate
from cutline.core.judging import gain_over, judge
from cutline.core.metric import PROFIT
from cutline.core.parsing import printable
from cutline.core.privacy import APART
from cutline.core.rule import CutoffRule
from cutline.core.words import money_gain, the_score, words_for

_LEVELS = ("calibration", "observed", "slope", "grade_risk")
_LITTLE_LEFT = 0.2  # of the Gini or the slope, under which a ranking has broken rather than aged
_MORE_BLANKS = 0.01


def next_steps(
    checks: Sequence[Check],
    models: Mapping[str, ModelTests],
    drift: Mapping[str, Drift],
    lead: str,
    files: Sequence[str],
) -> tuple[tuple[Check, ...], tuple[NextStep, ...]]:
    """The checks with each alarm's action, and the steps: first those of the model in use, for all the rows."""
    taken: dict[Check, NextStep] = {}
    for name in sorted(models, key=lambda name: name != lead):
        own = [check for check in checks if check.model in (None, name)]
        pattern = _Pattern(models[name], drift[name], own, files)
        alarms = [check for check in own if check.alarm and check not in taken]
        for check in sorted(alarms, key=lambda check: check.group is not None):
            taken[check] = pattern.step_for(check)
    marked = tuple(replace(check, action=taken[check].action) if check.alarm else check for check in checks)
    return marked, tuple(dict.fromkeys(taken.values()))


@dataclass(frozen=True)
class _Pattern:
    tests: ModelTests
    drift: Drift
    checks: Sequence[Check]
    files: Sequence[str]

    def step_for(self, check: Check) -> NextStep:
        unranked = {each.group for each in self._alarms("group_ranking")}
        if check.group in unranked and check.check.startswith("group") and not self._alarms("ranking"):
            return self._for_ranking(self._alarms("group_ranking"))
        level = "calibration" if self.tests.frozen.model.calibration else "event_rate"
        if check.check == "group_risk" and not self._alarms("ranking", level):
            alarms = [each for each in self._alarms("group_risk") if each.group not in unranked]
            return self._step(
                "recalibrate",
                f"Recalibrate, or cut more strictly, for {_the_groups(alarms)}: there are more events there than the "
                "scores implied, which the rows as a whole do not show.",
                command=self._by_group(alarms[0]),
            )
        return self._overall

    def _alarms(self, *names: str) -> list[Check]:
        return [check for check in self.checks if check.alarm and check.check in names]

    def _step(self, action: Action, message: str, command: str | None = None, gain: Estimate | None = None) -> NextStep:
        return NextStep(self.tests.name, action, printable(message), command and printable(command), gain)

    @cached_property
    def _overall(self) -> NextStep:
        name, current, settings = self.tests.name, self.tests.current, self.tests.settings
        shifted, level = self._alarms(*SHIFTS), self._alarms("calibration", "observed")
        if fault := self._fault_in_scores():
            return self._step("mend_feed", f"Mend the data feed: {fault}.")
        if current is None:
            return self._before_outcomes()
        ranking = self._alarms("ranking")
        fewer = level and float(level[0].current) < float(level[0].baseline)
        if ranking and (_collapsed(ranking) or not (self._narrower or (fewer and not shifted))):
            return self._for_ranking(ranking)
        is_flat = any(float(each.current) < _LITTLE_LEFT * float(each.baseline) for each in self._alarms("slope"))
        if is_flat and not shifted:
            return self._broken("")
        if shifted and level and self._only_scores_moved(level[0]):
            return self._step(
                "mend_feed",
                f"Check the data feed: the scores of {name} moved and the outcomes did not follow, as when an input "
                "or the model's version changes. If the feed is sound, recalibrate.",
            )
        if fewer and not settings.maturity:
            return self._step(
                "wait",
                "Wait for outcomes to mature, or judge them at one age with maturity: there are fewer events than "
                "the scores imply, as among young cases. If these are mature, check that every event was recorded, "
                "and then recalibrate.",
            )
        if ranking and not self._narrower:
            return self._for_ranking(ranking)
        return self._for_sound_ranking()

    def _for_sound_ranking(self) -> NextStep:
        name, current = self.tests.name, self.tests.current
        assert current is not None
        ranking = "Its ranking shows no sure fall."
        if self._alarms("ranking"):
            ranking = "Its AUC is lower, as it would be on a narrower range of scores."
        elif not any(check.check == "ranking" and check.p_value is not None for check in self.checks):
            ranking = "Its ranking could not be compared."
        why = "its scores have shifted" if self._alarms(*SHIFTS) else "what it brings has changed"
        if self._alarms(*_LEVELS) and current.models[name].calibration:
            whole = self._alarms("calibration", "observed", "slope")
            why = "its probabilities are off" + ("" if whole else f" in {_the_groups(self._alarms('grade_risk'))}")
            if not any(finding.code == "calibration_under_selection" for finding in current.findings):
                again = " and choose the rule again" if self.tests.frozen.rule else ""
                message = f"Recalibrate {name}{again}: {why}. {ranking}"
                return self._with_gain("recalibrate", message, self._command("recalibrate"))
            why += ", on rows too selected to recalibrate on"
        elif self._alarms("event_rate", "bad_rate") and not self._alarms(*SHIFTS):
            why = "there are more events, with no large shift in its scores"
        command = self._command("evaluate") if self.tests.settings.objective else None
        return self._with_gain("move_cutoff", f"Review {self._in_use}: {why}. {ranking}", command)

    @property
    def _in_use(self) -> str:
        """What there is to review. A baseline need not have a rule."""
        name, frozen = self.tests.name, self.tests.frozen
        if frozen.rule is None:
            return f"how {name} is used"
        return f"the {'cutoff' if frozen.cutoff_rule else 'rule'} of {name}"

    @property
    def _narrower(self) -> bool:
        """Whether the mix of cases can explain a lower AUC: it moved, and each score means what it did."""
        slope = next((check for check in self.checks if check.check == "slope" and check.p_value is not None), None)
        if slope is None or not self._alarms("distribution", "approval_rate"):
            return False
        return float(slope.current) > float(slope.baseline) or (slope.p_value or 0) > 1 - self.tests.settings.confidence

    def _fault_in_scores(self) -> str:
        name, tally, saved = self.tests.name, self.tests.source.tally(self.tests.name), self.tests.frozen.model
        if not self._alarms("distribution", "tail"):
            return ""
        before, after = (
            bins.counts[-1] / sum(bins.counts) for bins in (self.drift.baseline, self.drift.stability.distribution)
        )
        if after > 2 * before + _MORE_BLANKS:
            return f"{formatting.percent(after)} of the rows have no {name}, against {formatting.percent(before)}"
        if saved.calibration and not tally.is_probability:
            return f"{name} was a probability, and has values outside 0 to 1"
        return f"every row has the same {name}" if saved.varies and tally.span[0] == tally.span[1] else ""

    def _only_scores_moved(self, level: Check) -> bool:
        """Whether the event rate moved by far less than the gap that has opened between it and the scores."""
        rate = next(check for check in self.checks if check.check == "event_rate")
        moved = abs(log_odds(float(rate.current)) - log_odds(float(rate.baseline)))
        return bool(moved < abs(float(level.current) - float(level.baseline)) / 2)

    def _broken(self, where: str) -> NextStep:
        return self._step(
            "mend_feed",
            f"Check the data feed{where}: {self.tests.name} shows little or no ranking, as when inputs are missing or "
            "scores are joined to the wrong rows. If the feed is sound, rebuild the model.",
        )

    def _for_ranking(self, alarms: Sequence[Check]) -> NextStep:
        name, where = self.tests.name, f" in {_the_groups(alarms)}" if alarms[0].group else ""
        if _collapsed(alarms):
            return self._broken(where)
        if collapsed := [group for group in self._alarms("group_ranking") if _collapsed([group])]:
            return self._broken(f" in {_the_groups(collapsed)}")
        rule_out = " and a narrower mix of cases is ruled out" if self._alarms("distribution") else ""
        return self._step(
            "rebuild",
            f"Rebuild {name}, once its inputs are known to be sound{rule_out}: it ranks worse{where}, which no "
            "cutoff or recalibration can mend.",
        )

    def _before_outcomes(self) -> NextStep:
        name, policies, rule = self.tests.name, self.tests.policies, self.tests.frozen.cutoff_rule
        restoring = ""
        if policies and rule and not rule.capacity and self._alarms("approval_rate", *self.tests.settings.limits):
            tally, rate = self.tests.source.tally(name), policies[0].approval_rate
            cutoff = float(tally.cutoff(tally.around(np.array([float(rate) * tally.total("weight")]))[1])[0])
            if math.isfinite(cutoff):
                restoring = (
                    f" A cutoff near {the_score(self.tests.settings, name, cutoff, 3)} would restore the "
                    f"{words_for(self.tests.settings).pass_rate}, but not the risk at which it was chosen."
                )
        if self._alarms(*SHIFTS):
            return self._step(
                "mend_feed",
                f"Check the data feed: without outcomes, a changed input of {name} looks the same as changed cases. "
                f"If the feed is sound, review {self._in_use}.{restoring}",
            )
        return self._step(
            "move_cutoff",
            f"Review {self._in_use}: its decisions moved, with no large shift in its scores.{restoring}",
        )

    @cached_property
    def _chosen_again(self) -> Option | None:
        """The rule of the same kind, as the new rows would choose it."""
        current, frozen = self.tests.current, self.tests.frozen.option
        kinds = [frozen.rule.kind if frozen else "cutoff", "cutoff"]
        found = (counterpart(current.options, kind, self.tests.name) for kind in kinds if current)  # type: ignore[arg-type]
        return next((option for option in found if option), None)

    def _with_gain(self, action: Action, message: str, command: str | None) -> NextStep:
        tests, new = self.tests, self._chosen_again
        if not (tests.current and tests.judged and tests.policies and new and new.policy.known):
            return self._step(action, message, command)
        if not new.feasible:
            return self._step(action, f"{message} No cutoff meets the limits on these rows: revisit them.", command)
        instead, found = the_instruction(tests.current, new), None
        moved = abs(float(new.policy.flag_rate) - float(tests.policies[1].flag_rate)) * tests.current.rows
        if tests.settings.payoff and tests.policies[1].known and moved >= APART:  # or it would tell of single cases
            judged = judge(
                tests.source, new.rule, tests.settings, new.rule if isinstance(new.rule, CutoffRule) else None
            )
            optimism = {PROFIT.name: float(new.policy.profit) - float(new.honest_profit)}
            judged = replace(judged, choice=replace(judged.choice, optimism=optimism))
            found = gain_over(tests.source, tests.judged, judged, PROFIT, tests.confidence)
        if not tests.policies[1].feasible:
            worth = f", and change profit by {money_gain(tests.settings, found)}" if found else ""
            said = f" To {instead} would meet the limits{worth}."
        elif found and found.interval[0] > 0:
            said = f" To {instead} should gain {money_gain(tests.settings, found)} on as many rows."
        else:
            said = " No other cutoff is shown to earn more on these rows." if found else ""
        return self._step(action, message + said, command, found)

    def _by_group(self, check: Check) -> str | None:
        column = next((own for own in self.tests.settings.by if str(check.group).startswith(f"{own} = ")), None)
        settings = self.tests.settings
        possible = settings.objective and not settings.capacity and column not in (None, *(settings.bands or ()))
        return self._command("evaluate", cutoff_by=column) if possible else None

    def _command(self, verb: str, cutoff_by: str | None = None) -> str:
        return command_for(verb, self.tests, self.files, cutoff_by)


def _collapsed(alarms: Sequence[Check]) -> bool:
    return all(
        float(each.current) - 0.5 < _LITTLE_LEFT * (float(each.baseline) - 0.5) or each.current.interval[0] <= 0.5
        for each in alarms
    )


def _the_groups(alarms: Sequence[Check]) -> str:
    return formatting.series([str(check.group) for check in alarms], 4)
