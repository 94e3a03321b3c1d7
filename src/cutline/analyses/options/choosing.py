"""The one choice: the least change that no other feasible option surely beats."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from cutline.analyses.attainable.compute import attainable_gain
from cutline.analyses.base import Run
from cutline.analyses.options.candidates import Candidate, at_cutoff
from cutline.analyses.options.leaks import suspected_leaks
from cutline.analyses.options.records import BASELINES, RICHER
from cutline.analyses.unlabelled.comparison import measure_selection, supports
from cutline.core.estimate import Estimate, critical
from cutline.core.judging import changes_between, gain_over, moved_rows
from cutline.core.metric import PROFIT, find_metric
from cutline.core.optimism import Choice

_STEPS = {"cutoff": 1, **dict.fromkeys(BASELINES, 1), "given": 2, **dict.fromkeys(RICHER, 3)}
"""How great a change each kind of rule is. A given one here is one among several, and so not in use."""


class Contest:
    """The candidates of one run, set against each other."""

    def __init__(self, run: Run, candidates: Sequence[Candidate]) -> None:
        set_aside = set(suspected_leaks(run)) - {run.champion.name}
        self.run, self.candidates = run, [each for each in candidates if each.model not in set_aside]
        self.objective = run.settings.objective or PROFIT
        self.sign = self.objective.sign
        self.alpha = 1 - run.settings.confidence
        self.singles = {each.model: each for each in candidates if each.kind == "cutoff"}
        own = [each for each in candidates if each.model == run.champion.name]
        self.incumbent = next((each for each in own if each.in_use), self.singles.get(run.champion.name))

    def prepare(self, pairs: Iterable[tuple[Candidate, Candidate]]) -> None:
        self.run.source.prepare(change for old, new in pairs for change in changes_between(old.judged, new.judged))

    def gain(self, old: Candidate, new: Candidate, *, at_limits: bool = False) -> Estimate:
        """With `at_limits`, the interval allows for either having been lucky in what the limits let it do."""
        confidence, models = self.run.settings.confidence, self.run.models
        if at_limits and old.kind == new.kind == "cutoff" and old.model and new.model:
            found = attainable_gain(models[old.model], models[new.model])
            if found.value is not None:
                return found
        if old.model == new.model and "by_group" in (old.kind, new.kind):
            at_limits = False  # the luck there is the room that tuning wins, which `_surely_beats` takes off
        return gain_over(self.run.source, old.judged, new.judged, self.objective, confidence, of_models=at_limits)

    def merit(self, candidate: Candidate) -> float:
        return float(np.fmax(self.sign * candidate.judged.honest(self.objective), -np.inf))

    def decision(self) -> Candidate | None:
        """None if nothing meets the limits, or if there is nothing to choose by."""
        usable = [each for each in self.candidates if each.usable]
        if self.run.settings.objective is None or not usable:
            return None
        nearest = self.singles[self.run.champion.name]
        if self._narrowly_missed(nearest) and not (self.incumbent and self.incumbent.usable):
            usable = [each for each in usable if self._does_more(nearest, each)]
        return self._least_change(usable) if usable else nearest

    def _least_change(self, usable: Sequence[Candidate]) -> Candidate:
        order = sorted(usable, key=lambda each: (self._change(each), -self.merit(each), each.kind not in BASELINES))
        beaten, unproven = None, []
        for place, candidate in enumerate(order):
            merit = self.merit(candidate)
            if beaten is not None and merit <= beaten:  # a greater change, to earn less than a loser
                continue
            tests = max(1, sum(each.kind not in BASELINES for each in order[place + 1 :]))
            rivals = sorted((each for each in order if self.merit(each) > merit), key=self.merit, reverse=True)
            self.prepare((candidate, rival) for rival in rivals)
            if any(self._surely_beats(rival, candidate, tests) for rival in rivals):
                beaten = merit
            elif self._earns_its_keep(candidate):
                return candidate
            else:
                unproven.append(candidate)
        return unproven[0]

    def _change(self, candidate: Candidate) -> int:
        """Keep, move the cutoff, change the rule; and the same again, after switching the model."""
        step = 0 if candidate.in_use else _STEPS[candidate.kind]
        switches = candidate.model not in (None, self.run.champion.name)
        return step + max(_STEPS.values()) + 1 if switches else step

    def _earns_its_keep(self, candidate: Candidate) -> bool:
        """A richer rule can stand unbeaten for its wide interval alone, so its kind must surely beat one cutoff."""
        if candidate.kind not in RICHER or not self.singles[candidate.model].usable:
            return True
        alike = (each for each in self.candidates if each.kind == candidate.kind and each.usable)
        return any(self._surely_beats(each, self.singles[each.model], 1) for each in alike)

    def _sure(self, gain: Estimate, sign: int, tests: int) -> bool:
        return gain.p_value is not None and gain.p_value < self.alpha / tests and sign * float(gain) > 0

    def _surely_beats(self, rival: Candidate, candidate: Candidate, tests: int) -> bool:
        gain = self.gain(candidate, rival, at_limits=True)
        room = rival.judged.choice.limit_noise.optimism - candidate.judged.choice.limit_noise.optimism
        room = max(0.0, room)
        if candidate.kind != rival.kind:  # where few rows differ, a gain could otherwise rest on the correction alone
            corrections = [each.judged.choice.optimism_in(self.objective) for each in (candidate, rival)]
            room += max(0.0, self.sign * (corrections[0] - corrections[1])) / 2
        if room and gain.se:
            net = float(gain) - self.sign * room
            gain = Estimate.normal(net, gain.variance, self.run.settings.confidence, against=0)
        return self._sure(gain, self.sign, tests) and self._despite_selection(rival, candidate, float(gain))

    def _despite_selection(self, rival: Candidate, candidate: Candidate, gain: float) -> bool:
        """Whether another model's win on the rows with an outcome carries over to the rows without."""
        run = self.run
        if not run.champion.tally.seen.selected or rival.model is None or candidate.model in (None, rival.model):
            return True
        old, new = (replace(run.models[each.model or ""], given=(each.judged.choice,)) for each in (candidate, rival))
        cutoffs = all(np.isfinite(each.judged.choice.threshold) for each in (candidate, rival))
        moved = moved_rows(run.source, candidate.judged, rival.judged) if cutoffs else None
        selection = measure_selection(old, new, moved, gain if self.objective is PROFIT else None)
        return supports(selection, self.objective.name, rival.model, gain)

    def _narrowly_missed(self, nearest: Candidate) -> bool:
        """Whether no cutoff of the champion meets the limits on these rows, and yet one may on new ones."""
        model = self.run.champion
        if nearest.usable or model.search is None or self.run.results[model.name].limits_unknowable:
            return False
        if self.run.settings.assurance:  # an assured rule has not scraped past
            return False
        table, z = model.search.table, critical(self.run.settings.confidence)
        possible = np.ones(model.search.thresholds.size, bool) & model.search.goal.reachable(table.counts)
        for limit in self.run.settings.bounds:
            with np.errstate(invalid="ignore"):
                noise = z * np.sqrt(table.variance_of(limit.metric)) * limit.metric.needs_outcomes
                possible &= limit.allows(limit.metric(table.counts) + limit.direction * noise)
        return bool(possible.any())

    def _does_more(self, nearest: Candidate, candidate: Candidate) -> bool:
        """Whether it meets the limits by more than luck: it earns more, or finds more events for its flags."""
        tests = sum(each.usable and not each.in_use for each in self.candidates) or 1
        if candidate.kind == "follow_up" or self._surely_beats(candidate, nearest, tests):
            return True
        model, passed = self.run.champion, candidate.judged.table.passed_weight
        tally = model.search.tally if model.search else model.tally
        near = np.concatenate(tally.around(np.array([passed])))
        level = at_cutoff(model, Choice.fixed(tally, near[np.abs(tally.at(near).passed_weight - passed).argmin()]))
        recall = gain_over(self.run.source, level, candidate.judged, find_metric("recall"), model.settings.confidence)
        return self._sure(recall, 1, tests)
