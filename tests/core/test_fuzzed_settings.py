"""A slip of the hand in any setting gives a result or an `InputError`, all the way through an evaluation."""

from contextlib import suppress

import numpy as np
import polars as pl
import pytest

import cutline as cl
from cutline.core.settings import DECLARATIONS, Settings

RNG = np.random.default_rng(0)
PD = RNG.beta(2, 6, 60)
DAYS = np.datetime64("2020-01-01") + RNG.integers(0, 900, 60).astype("timedelta64[D]")
TABLE = pl.DataFrame({"bad": RNG.random(60) < PD, "pd": PD, "amount": RNG.lognormal(8, 1, 60), "day": DAYS})
TYPED = {
    "payoff": [
        "fn=-0.5*amount,tn=min(amount,100)/2",
        "lending(exposure=amount,margin=15%,lgd=0.5)",
        "fraud(amount,5,0.1)",
        "instalment(amount,0.12,36,0.6,0.2,0.25,funding=4%,cost=100)",
    ],
    "limits": ["approval_rate>=70%", "flagged<=5/day", "loss_rate<0.05", "f0.5>=0.1", "volume>=10,000"],
    "where": ["amount > 100 and not (pd in (0.5, 1) or day < '2020-06-01')", "`amount` / 2 >= pd is not null"],
    "follow_up": ["cost=1,sensitivity=0.8,specificity=90%,capacity=20"],
    "maturity": ["event_date=day,as_of=2024-03-31,horizon=12m"],
    "cutoff": ["pd=0.25", "pd:card=20%"],
    "grade_edges": ["2%,0.25,0.5"],
}
SLIPS = [*"0159.,;:=<>()%-+*/'\"` e\0\né²", "", "e308", "e-320", "nan", "inf", "99999999999999999999", "amount", "none"]


def mistyped(text, rng):
    for _ in range(rng.integers(1, 3)):
        at = rng.integers(len(text) + 1)
        text = text[:at] + SLIPS[rng.integers(len(SLIPS))] + text[at + rng.integers(3) :]
    return text


@pytest.mark.parametrize("setting", TYPED)
def test_a_mistyped_setting_gives_a_result_or_a_refusal(setting):
    rng, given = np.random.default_rng(0), {"outcome": "bad", "score": "pd", "payoff": "lending(amount,0.3,0.5)"}
    given |= {"date": "day", "period": "year"} if setting in ("limits", "maturity") else {}
    refused = 0
    for text in rng.choice(TYPED[setting], 150).tolist():
        try:
            assert cl.evaluate(TABLE, **given | {setting: mistyped(text, rng)}).verdict
        except cl.InputError:
            refused += 1
    assert refused


@pytest.mark.parametrize("setting", DECLARATIONS)
def test_any_text_for_any_setting_is_read_or_refused(setting):
    rng = np.random.default_rng(0)
    for text in rng.choice([text for texts in TYPED.values() for text in texts] + SLIPS, 200).tolist():
        with suppress(cl.InputError):
            assert Settings.read({"score": "pd", setting: mistyped(text, rng)})[0].score
