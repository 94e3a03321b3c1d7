"""Results of every shape that the page must cope with, and a browser to open it in."""

import shutil
from functools import cache

import numpy as np
import polars as pl
import pytest

import cutline as cl
from cutline import demo

ODD_NAMES = ["</script><b>x", "$x$ $\\bad \"q'", "_leading", "模型\x1b\x00", "v1. " + "w" * 300]
LONG = "probability_of_default_gradient_boosting_v{}_retail_unsecured_through_the_cycle_calibrated"
WIDE = "信用リスクモデル勾配ブースティング第{}版個人向け無担保ローン較正済みの最終版"
LONG_NAMES = [LONG.format(1), LONG.format(3), WIDE.format(1), WIDE.format(2), LONG.format(2)]
LENDING = {"payoff": "fn=-0.5*amount,tn=0.15*amount"}


def loans(rows=1500, names=("old", "new"), level=-1.8, seed=0):
    """Simulated cases, with scores that improve from the first name to the last."""
    rng = np.random.default_rng(seed)
    odds = level + 1.4 * rng.normal(size=rows)
    noises = np.linspace(1.2, 0.2, len(names))
    scores = {n: 1 / (1 + np.exp(-odds - s * rng.normal(size=rows))) for n, s in zip(names, noises, strict=True)}
    return pl.DataFrame(
        {
            "bad": rng.random(rows) < 1 / (1 + np.exp(-odds)),
            **scores,
            "points": np.round(500 - 30 * odds),
            "flat": np.full(rows, 0.2),
            "amount": rng.lognormal(7, 1, rows),
            "weight": rng.uniform(0.5, 1.5, rows),
            "branch": [f"branch {number}" for number in rng.integers(0, 60, rows)],
            "<i>$a$": rng.choice(["</svg>", "$\\bad$", "北京", "_u", "z" * 200], rows),
            "day": np.datetime64("2024-01-01") + rng.integers(0, 360, rows).astype("m8[D]"),
        }
    )


def judged(table=None, score=("old", "new"), **settings):
    return cl.evaluate(loans() if table is None else table, outcome="bad", score=list(score), **settings)


def crowded():
    names = [f"model {number}" for number in range(13)]
    payoff = "tp=0.01*weight,fp=-weight,fn=-0.5*amount,tn=0.15*amount"
    return judged(loans(2500, names), names, payoff=payoff, weight="weight", by="branch", grade_edges=[0.05, 0.2])


def long_named():
    branches = [f"Northern region consumer branch {letter} of the retail and unsecured division" for letter in "AB"]
    branches += ["東京都千代田区丸の内支店第一営業部個人向け融資担当グループ", "W" * 40]
    table = loans(1200, LONG_NAMES).with_columns(branch=pl.Series(branches * 300))
    return judged(table, LONG_NAMES, **LENDING, by="branch", grade_edges=[0.05, 0.2])


def running():
    table = loans().with_columns(ended=pl.when("bad").then(pl.col("day") + pl.duration(days=pl.col("points") % 170)))
    maturity = "event_date=ended,as_of=2024-12-31,horizon=4m"
    return cl.evaluate(table, score=["old", "new"], date="day", maturity=maturity, where="amount > 200", **LENDING)


CASES = {
    "demo": lambda: cl.evaluate(demo.DATA, **demo.SETTINGS),
    "limits": lambda: judged(**LENDING, limits="approval_rate>=80%", date="day", period="quarter", grade_edges=[0.1]),
    "maturity": running,
    "holdout": lambda: judged(**LENDING, limits="flagged<=300", cutoff={"old": 0.4}, holdout=loans(900, seed=1)),
    "infeasible": lambda: judged(**LENDING, limits=["approval_rate>=90%", "bad_rate<=1%"]),
    "no payoff": judged,
    "predictions": lambda: judged(loans().with_columns(pl.col("old", "new") > 0.3), weight="weight"),
    "study": lambda: judged(cutoff=0.3, job="screening", prevalence=0.01, grade_edges=[0.1, 0.3]),
    "maximize": lambda: judged(maximize="f1"),
    "points": lambda: judged(score=["points"], higher_is_safer=True, cutoff=540.5, **LENDING),
    "bad cutoff": lambda: judged(**LENDING, cutoff={"old": 0.05}, limits="approval_rate>=80%"),
    "screening": lambda: judged(
        payoff="screening(benefit=10,harm=2)", prevalence=0.1, follow_up="cost=0.3,sensitivity=0.9,specificity=0.9"
    ),
    "fraud": lambda: judged(loans(8000, level=-6), payoff="fraud(amount=amount,review_cost=60)"),
    "one class": lambda: judged(loans().with_columns(bad=False), **LENDING),
    "constant": lambda: judged(score=["flat"], **LENDING),
    "odd names": lambda: judged(loans(600, ODD_NAMES), ODD_NAMES, payoff="fn=-50,tn=9", by="<i>$a$"),
    "long names": long_named,
    "crowded": crowded,
    "tables": lambda: cl.matrix("tp=5,fn=5,fp=10,tn=80", "tp=1,fn=9,fp=2,tn=88", payoff="fn=-50,tn=5"),
    "bare table": lambda: cl.matrix("tp=0,fn=5,fp=0,tn=80"),
    "alarm": lambda: cl.monitor(loans(seed=1, level=-0.8), baseline=made("limits")),
    "drifted inputs": lambda: cl.monitor(
        loans(seed=1).with_columns(pl.col("amount") * 100).drop("bad"),
        baseline=cl.evaluate(loans(), outcome="bad", score="old", inputs=["amount", "new"]),
    ),
    "no outcomes": lambda: cl.monitor(loans(seed=1).drop("bad"), baseline=made("limits")),
}


@cache
def made(name):
    return CASES[name]()


@cache
def written(name):
    return made(name).to_html()


@pytest.fixture(params=CASES)
def case(request):
    """The name of each case in turn."""
    return request.param


@pytest.fixture
def result_of():
    return made


@pytest.fixture
def html_of():
    return written


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def show(browser, tmp_path):
    """Opens HTML from a file. The test fails if the page logs anything, throws, or asks for any other address."""
    pages, faults = [], []

    def open_page(html, **options):
        path = tmp_path / f"{len(pages)}.html"
        path.write_text(html, "utf-8")
        pages.append(page := browser.new_page(**options))
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []
