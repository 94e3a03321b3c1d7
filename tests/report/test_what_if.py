"""The what-if in Chromium, for every kind of rule and payoff, against sums over the rows themselves."""

import json
import re
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure

import cutline as cl
from cutline import report
from cutline.core import expression, formatting
from cutline.core.payoff import CELLS
from cutline.render import html


@cache
def book(rows=6000, level=-1.8, spread=1.4):
    rng = np.random.default_rng(0)
    odds, shop = level + spread * rng.normal(size=rows), rng.random(rows) < 0.4
    bad, amount = rng.random(rows) < 1 / (1 + np.exp(-odds)), rng.lognormal(5, 1.2, rows)
    return pl.DataFrame(
        {
            "bad": bad,
            "pd": 1 / (1 + np.exp(-odds)),
            "noise": rng.random(rows),
            "amount": amount,
            "cash": np.where(bad, -0.6, 0.2) * amount * rng.uniform(0.5, 1.5, rows),
            "apr": rng.uniform(0.08, 0.3, rows),
            "channel": np.where(shop, "shop", "web"),
            "day": np.datetime64("2024-01-01") + rng.integers(0, 10, rows).astype("m8[D]"),
        }
    )


def judged(table=None, score="pd", **settings):
    return cl.evaluate(book() if table is None else table, outcome="bad", score=score, **settings)


LENDING, FRAUD = "lending(amount,15%,50%)", "fraud(amount,20)"
RULES = {
    "cutoff": lambda: judged(payoff=LENDING, limits="approval_rate>=85%"),
    "expected_value": lambda: judged(payoff=FRAUD, limits="flagged<=300"),
    "by group": lambda: judged(payoff=LENDING, cutoff_by="channel", cutoff={"pd": {"shop": 0.2, "web": 0.26}}),
    "capacity": lambda: judged(payoff="fraud(200,20)", limits="flagged<=40/day", date="day"),
    "pass_everyone": lambda: judged(score="noise", payoff="fn=-1,tn=1"),
    "follow_up": lambda: judged(payoff="screening(10,4,0.1)", follow_up="cost=0.3,sensitivity=0.9,specificity=0.9"),
    "realised": lambda: judged(payoff="realised(cash)"),
    "instalment": lambda: judged(payoff=cl.Payoff.instalment("amount", "apr", 36, 0.8, 0.2, 0.4)),
    "rare": lambda: judged(book(200_000, -8.3, 2.1), payoff="fraud(300,5)", limits="flagged<=400"),
}


@cache
def made(name):
    return RULES[name]()


def page_of(result, *titles):
    """With only these sections, since the charts take most of the time."""
    document = report.describe(result)
    kept = [section for section in document.sections if section.title in titles]
    return html.render(replace(document, sections=kept), result.settings.score)


@cache
def written(name):
    return page_of(made(name), "Strategy")


def amount_in(text):
    return float(text.replace(",", "").replace("k", "e3").replace("M", "e6"))


def shown_flags(page, table):
    """The rows that the instruction under the slider flags."""
    cutoff = re.fullmatch(r"\w+ when pd is (\S+) or more\.", page.inner_text("#rule"))[1]
    return table["pd"].to_numpy() >= float(cutoff)


def shaded(page):
    """The forbidden stretches, on the slider's own scale."""
    return page.evaluate(
        """() => [...document.querySelectorAll("#peaks .forbidden")].flatMap((rect) =>
            [rect.x.baseVal.value, rect.x.baseVal.value + rect.width.baseVal.value].map((x) =>
              Number(slider.min) + (x - across(slider.min)) / (across(slider.max) - across(slider.min))
                * (slider.max - slider.min)))"""
    )


@pytest.mark.parametrize("name", RULES)
def test_it_opens_at_the_recommended_rule_and_reset_returns_there(name, show):
    page, chosen = show(written(name)), made(name).chosen
    assert chosen.kind == name or name not in ("cutoff", "expected_value", "pass_everyone", "follow_up")
    expected = {f"#count-{cell}": formatting.count(getattr(chosen.policy, cell)) for cell in CELLS}
    expected["#profit"] = formatting.money(chosen.policy.profit.value)
    assert {key: page.inner_text(key) for key in expected} == expected
    page.press("#cutoff", "End")
    page.locator(".payoff input").first.fill("77")
    assert {key: page.inner_text(key) for key in expected} != expected
    page.click("#reset")
    assert {key: page.inner_text(key) for key in expected} == expected


@pytest.mark.parametrize(
    ("name", "edits", "worth"),
    [
        ("cutoff", {"fn-rate": 60, "fp": -3}, lambda t: (0, -3, -0.6 * t["amount"], 0.15 * t["amount"])),
        ("by group", {"tn-rate": 25}, lambda t: (0, 0, -0.5 * t["amount"], 0.25 * t["amount"])),
        ("expected_value", {"tp-rate": 70, "cost": 35}, lambda t: (0.7 * t["amount"] - 35, -35, 0, 0)),
        ("capacity", {"tp": 150, "cost": 35}, lambda t: (115, -35, 0, 0)),
        ("realised", {"fn-rate": 120}, lambda t: (0, 0, 1.2 * t["cash"], t["cash"])),
    ],
)
def test_an_edit_prices_the_same_decisions_anew(name, edits, worth, show):
    page, table = show(written(name)), book()
    for key, value in edits.items():
        page.fill(f"#worth-{key}", str(value))
    flagged, bad = made(name).rule.apply(table) == "flag", table["bad"].to_numpy()
    cells = flagged & bad, flagged & ~bad, ~flagged & bad, ~flagged & ~bad
    profit = sum((np.asarray(each) * rows).sum() for each, rows in zip(worth(table), cells, strict=True))
    assert amount_in(page.inner_text("#profit")) == pytest.approx(profit, rel=0.004)


def test_a_follow_up_keeps_the_cost_of_its_tests(show):
    page, result = show(written("follow_up")), made("follow_up")
    tests = 0.3 * (result.rule.apply(book()) == "review").sum()
    assert page.inner_text("#cost") == formatting.money(tests)
    page.fill("#worth-tp", "20")
    policy = result.chosen.policy
    assert page.inner_text("#profit") == formatting.money(20 * policy.tp - 4 * policy.fp - 0.1 * 6000 - tests)
    page.press("#cutoff", "ArrowRight")
    assert page.is_hidden("#cost")


def test_rates_are_typed_as_rates(show):
    page = show(written("cutoff"))
    labels = [" ".join(label.split()) for label in page.locator(".payoff label").all_text_contents()]
    assert labels[:2] == ["margin % of amount", "loss given default % of amount"]
    assert [page.input_value(f"#worth-{cell}-rate") for cell in ("tn", "fn")] == ["15", "50"]
    page.fill("#worth-fn-rate", "")
    page.type("#worth-fn-rate", "60%")
    assert page.input_value("#worth-fn-rate") == "60"


@pytest.mark.parametrize("typed", ["", "-50"])
def test_an_empty_box_or_a_negative_rate_gives_no_profit(typed, show):
    page = show(written("cutoff"))
    page.fill("#worth-fn-rate", typed)
    assert page.inner_text("#profit") == "n/a"
    assert "loss given default" in page.inner_text("#lesson")
    assert "profit" not in page.text_content("#peaks")


def test_the_forbidden_range_is_shaded_and_the_peak_keeps_out_of_it(show):
    page = show(written("cutoff"))
    assert shaded(page) == pytest.approx([0, 0.85], abs=0.004)
    page.fill("#worth-fn-rate", "100")
    within, without = map(float, re.findall(r"([\d.]+)% approved", page.inner_text("#lesson")))
    assert without < 85 <= within


@pytest.mark.parametrize(
    ("limit", "meets"),
    [
        ("profit>=60000", lambda gain, loss, lent: gain - loss >= 60_000),
        ("loss_rate<=6%", lambda gain, loss, lent: loss / lent <= 0.06),
    ],
)
def test_a_limit_on_money_follows_an_edit(limit, meets, show):
    table = book()
    page = show(page_of(judged(payoff=LENDING, limits=[limit, "approval_rate>=30%"])))
    amount, bad, seen = table["amount"].to_numpy(), table["bad"].to_numpy(), set()
    for approval in (0.2, 0.5, 0.97):
        page.evaluate("(at) => { slider.value = at; slider.dispatchEvent(new Event('input')) }", approval)
        passed = ~shown_flags(page, table)
        for margin, lgd in ((15, 50), (40, 10), (5, 100)):
            page.fill("#worth-tn-rate", str(margin))
            page.fill("#worth-fn-rate", str(lgd))
            sums = margin / 100 * amount[passed & ~bad].sum(), lgd / 100 * amount[passed & bad].sum()
            allowed = meets(*sums, amount[passed].sum()) and approval > 0.3
            assert page.is_hidden("#barred") == allowed, (approval, margin, lgd)
            seen.add((approval, allowed))
    assert {(0.97, True), (0.97, False)} <= seen


def test_a_file_without_the_money_of_its_rule_says_that_the_slider_is_not_the_advice(show, tmp_path):
    saved = made("expected_value").to_dict()
    for option in saved["options"]:
        del option["money"]
    (tmp_path / "old.json").write_text(json.dumps(saved))
    page = show(page_of(cl.load(tmp_path / "old.json")))
    assert "not the advice: that is pd by expected value" in page.inner_text("#trial")
    assert shown_flags(page, book()).sum() == made("expected_value")["pd"].best.flagged.value


@pytest.mark.parametrize("name", ["cutoff", "capacity"])
def test_a_monitoring_page_starts_from_the_rule_in_use(name, show):
    later = book().with_columns(pl.col("pd") ** 1.5)
    page = show(page_of(cl.monitor(later, baseline=made(name))))
    flagged = made(name).rule.apply(later) == "flag"
    assert page.inner_text("#count-tp") == formatting.count((flagged & later["bad"].to_numpy()).sum())


def test_for_a_rare_event_the_slider_counts_reviews_near_the_limit(show):
    page, table = show(written("rare")), book(200_000, -8.3, 2.1)
    assert [page.get_attribute("#cutoff", end) for end in ("min", "max")] == ["0", "1200"]
    assert shaded(page) == pytest.approx([400, 1200], abs=10)
    assert re.match(r"Within the limits, profit peaks at \d+ reviewed\.", page.inner_text("#lesson"))
    reviews = []
    for x in (100, 110, 120):
        page.locator("#cutoff").click(position={"x": x, "y": 8})
        reviews.append(shown_flags(page, table).sum())
        assert page.inner_text("#flagged") == str(reviews[-1])
    assert 0 < min(np.diff(reviews)) <= max(np.diff(reviews)) < 50
    page.check("#whole")
    page.press("#cutoff", "End")
    assert page.inner_text("#flagged") == "200,000"


def test_for_a_rare_event_the_strategy_table_keeps_the_lines_round_the_limit(show):
    section = show(written("rare")).locator("section:has(> h2:text-is('Strategy'))")
    lines = [row.split("\t") for row in section.locator("tbody tr").all_inner_texts()]
    reviews = [amount_in(line[1]) for line in lines]
    assert {100, 200, 300, 500, 600} <= set(reviews)
    assert reviews == sorted(reviews)
    assert [line[-1] for line in lines] == ["yes" if count <= 400 else "no" for count in reviews]
    assert sum(count > 400 for count in reviews) <= 5
    assert re.search(r"reviewing \d+ in place of \d+ takes the share of frauds caught", section.inner_text())


def test_for_a_rare_event_the_curves_show_the_stretch_that_the_rule_is_on():
    result = made("rare")
    policy = result["pd"].policy
    for chart, at in (("roc", policy.false_positive_rate), ("gains", policy.flag_rate), ("profit", policy.flagged)):
        start, end = getattr(result.plot, chart)(Figure().add_subplot()).get_xlim()
        assert 0.2 < (at.value - start) / (end - start) < 0.5


def test_rates_near_all_can_be_told_apart():
    rates = made("rare").table("strategy").filter(pl.col("flagged").is_between(100, 1200))["approval_rate"]
    assert len({formatting.percent(rate) for rate in rates}) >= 12


def test_a_lender_with_few_defaults_sees_the_top_of_the_approval_rates(show):
    result = judged(book(200_000, -8.3, 2.1), payoff="lending(amount,2%,50%)")
    page = show(page_of(result))
    low, high = (float(page.get_attribute("#cutoff", end)) for end in ("min", "max"))
    assert 0.9 < low < result.chosen.policy.approval_rate.value < high == 1


def test_an_instalment_loans_loss_is_edited_as_its_average_rate(show):
    page, table, result = show(written("instalment")), book(), made("instalment")
    bad, amount = table["bad"].to_numpy(), table["amount"].to_numpy()
    lost = -expression.apply(
        result.settings.payoff.expression("fn"), {"amount": amount, "apr": table["apr"].to_numpy()}
    )
    average = 100 * lost[bad].sum() / amount[bad].sum()
    assert float(page.input_value("#worth-fn-rate")) == pytest.approx(average, abs=0.05)
    page.fill("#worth-fn-rate", "60")
    missed = bad & (result.rule.apply(table) == "pass")
    shown = amount_in(page.inner_text("#money-fn").removeprefix("worth "))
    assert shown == pytest.approx(-60 / average * lost[missed].sum(), rel=0.01)


def test_with_no_rule_a_rare_event_still_opens_near_the_top(show):
    page = show(page_of(judged(book(200_000, -8.3, 2.1), job="fraud")))
    assert amount_in(page.inner_text("#flagged")) < float(page.get_attribute("#cutoff", "max")) < 5000


def test_a_fraud_team_sees_its_groups_by_the_share_reviewed():
    text = judged(payoff=FRAUD, by="channel").summary(section=["channel", "payoffs"], width=200)
    assert "the share reviewed runs from" in text
    assert "pass rate" not in text
