import numpy as np
import pytest
from helpers import slow
from helpers.checks import near
from helpers.samples import LENDING, columns, judge, loans

import cutline as cl

TABLE = loans(3000)
Y, PD, WEAK, AMOUNT = columns(TABLE, "y pd weak amount")


@pytest.mark.parametrize("limits", [[], ["approval_rate>=0.6"]], ids=str)
def test_each_ratio_has_its_own_best_cutoff(limits):
    found = judge(TABLE, ["pd", "weak"], payoff=LENDING, limits=limits).sensitivity
    assert found.ratio == near(0.5 / 0.15)
    assert len(found.scenarios) > 4
    for scenario in found.scenarios:
        for name, risk in (("pd", PD), ("weak", WEAK)):
            scanned = slow.scan(Y, risk, fn=-0.15 * scenario.ratio * AMOUNT, tn=0.15 * AMOUNT)
            place, outcome = slow.best(scanned, limits=limits), scenario.models[name]
            assert (outcome.cutoff or np.inf) == scanned["threshold"][place]
            assert outcome.approval_rate == near(scanned["approval_rate"][place])
            assert outcome.profit <= scanned["profit"][place] + 1e-6
        assert scenario.winner == max(scenario.models, key=lambda name: scenario.models[name].profit)


def test_given_cutoffs_switch_where_their_profits_cross():
    result = judge(TABLE, ["pd", "weak"], payoff="fn=-1.5,tn=1", cutoff={"pd": 0.4, "weak": 0.12})
    assert result.decision == "pd as given"
    (_, _, fn_a, tn_a), (_, _, fn_b, tn_b) = slow.cells(Y, PD >= 0.4), slow.cells(Y, WEAK >= 0.12)
    (switch,) = result.sensitivity.switches
    assert (switch.ratio, switch.below, switch.above) == (near((tn_a - tn_b) / (fn_a - fn_b)), "pd", "weak")


@pytest.mark.parametrize("payoff", [None, "fn=-50,tn=5", "fn=-50,fp=-5", "tp=45,fn=-5,fp=-3,tn=2"])
def test_the_switch_between_tables_does_not_depend_on_how_the_payoff_is_written(payoff):
    (switch,) = cl.matrix("tp=5,fn=5,fp=10,tn=80", "tp=1,fn=9,fp=2,tn=88", payoff=payoff).sensitivity.switches
    assert (switch.ratio, switch.below, switch.above) == (near(2), "2", "1")


def test_a_table_that_is_better_in_both_classes_always_wins():
    assert cl.matrix("tp=6,fn=4,fp=5,tn=85", "tp=5,fn=5,fp=10,tn=80", payoff="fn=-50,tn=5").sensitivity.switches == ()
