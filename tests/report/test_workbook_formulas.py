"""The strategy sheet, recalculated by LibreOffice, against the JSON and against the rows."""

import shutil
import subprocess

import numpy as np
import openpyxl
import pytest
from helpers.workbooks import contents, tables

import cutline as cl

pytestmark = pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is absent")

_RANDOM = np.random.default_rng(0)
RISK = _RANDOM.integers(1, 40, 4000) / 80
BAD, AMOUNT = _RANDOM.random(4000) < RISK, _RANDOM.integers(50, 150, 4000) * 10.0
BOOK = {
    "bad": BAD,
    "pd": RISK,
    "amount": AMOUNT,
    "band": np.where(RISK < 0.2, "Low", np.where(RISK < 0.4, "High", "Top")),
}
LENDING = "lending(exposure=amount,margin=0.15,lgd=0.5)"
RICHER = {"margin": 0.25, "loss given default": 0.4}


def judged(payoff=LENDING, **settings):
    return cl.evaluate(BOOK, **{"outcome": "bad", "score": "pd", "payoff": payoff} | settings)


CASES = {
    "lending": (judged, RICHER),
    "limited": (lambda: judged(limits="approval_rate<=60%"), RICHER),
    "loss limit": (lambda: judged(limits="loss_rate<=4%"), RICHER),
    "fraud": (lambda: judged("fraud(amount=amount,review_cost=250)"), {"cost of a review": 100}),
    "follow-up": (
        lambda: judged("fn=-50,tn=15", follow_up="cost=1,sensitivity=0.9,specificity=0.9"),
        {"bad loans approved": -60},
    ),
    "rating": (lambda: judged(score="band", levels="Low,High,Top"), {"margin": None}),
    "prevalence": (lambda: judged("fn=-50,tn=5", prevalence=0.05), {"bad loans approved": -20}),
    "no payoff": (lambda: judged(None), {"events passed": -3, "non-events passed": 1}),
    "matrix": (lambda: cl.matrix("tp=5,fn=7,fp=10,tn=80", payoff="fn=-50,tn=5"), {"bad loans approved": -20}),
}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """For each case its result, and its workbook as written, as recalculated, and as recalculated after the edit."""
    folder, results = tmp_path_factory.mktemp("workbooks"), {}
    for name, (make, edits) in CASES.items():
        results[name] = make()
        results[name].to_excel(folder / f"{name}.xlsx")
        book = openpyxl.load_workbook(folder / f"{name}.xlsx")  # which forgets the values of the formulas
        book.save(folder / f"{name} same.xlsx")
        inputs = {line["assumption"].value: line["value"] for line in tables(book["Strategy"], cells=True)[0]}
        for label, value in edits.items():
            inputs[label].value = value
        book.save(folder / f"{name} edited.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    copies = [*folder.glob("* same.xlsx"), *folder.glob("* edited.xlsx")]
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", folder / "done", *copies]
    subprocess.run(command, check=True, capture_output=True, timeout=600)

    def found(name):
        paths = folder / f"{name}.xlsx", folder / "done" / f"{name} same.xlsx", folder / "done" / f"{name} edited.xlsx"
        return results[name], *(openpyxl.load_workbook(path, data_only=True) for path in paths)

    return found


def said(book):
    return " ".join(str(row[0]) for row in book["Strategy"].values)


@pytest.mark.parametrize("name", CASES)
def test_the_stored_values_are_those_that_the_formulas_give(name, made):
    _, written, again, _ = made(name)
    for sheet in {"Strategy", "All cutoffs"}.intersection(written.sheetnames):
        stored, worked = (
            [cell for row in contents(book)[sheet] for cell in row if cell not in (None, "")]
            for book in (written, again)
        )
        assert worked == [cell if isinstance(cell, str) else pytest.approx(cell, abs=1e-6) for cell in stored]
    assert "the assumptions that were evaluated" in said(again)


@pytest.mark.parametrize("name", ["lending", "limited", "loss limit", "fraud"])
def test_recalculated_it_equals_the_json(name, made):
    result, _, again, _ = made(name)
    saved = result.to_dict()["models"]["pd"]
    _, _, best, lines = tables(again["Strategy"])
    assert (best[0]["cutoff"], best[0]["profit"]) == pytest.approx(
        (saved["best"]["cutoff"], saved["best"]["profit"]["value"])
    )
    profits = {line["cutoff"] or "none": line["profit"] for line in saved["strategy"]}
    assert len(lines) > 5
    assert [line["profit"] for line in lines] == pytest.approx([profits[line["cutoff"]] for line in lines])


def earned(cutoff):
    passed = (np.inf if cutoff == "none" else cutoff) > RISK
    return 0.25 * AMOUNT[passed & ~BAD].sum() - 0.4 * AMOUNT[passed & BAD].sum()


@pytest.mark.parametrize(
    ("name", "limits"), [("lending", None), ("limited", "approval_rate<=60%"), ("loss limit", "loss_rate<=4%")]
)
def test_after_an_edit_it_equals_a_new_evaluation(name, limits, made):
    result, _, _, edited = made(name)
    wanted = judged("lending(exposure=amount,margin=0.25,lgd=0.4)", limits=limits).to_dict()["models"]["pd"]["best"]
    _, held, best, lines = tables(edited["Strategy"])
    assert wanted["cutoff"] != result["pd"].best.cutoff
    assert best[0]["cutoff"] == wanted["cutoff"]
    assert best[0]["profit"] == pytest.approx(wanted["profit"]["value"], abs=1000)
    for line in (held[0], *lines, *tables(edited["All cutoffs"])[0]):  # an amount may be rounded to about one case
        assert line["profit"] == pytest.approx(earned(line["cutoff"]), abs=1000)
    assert "An assumption has been changed" in said(edited)


def test_a_cost_is_charged_in_each_of_its_cells(made):
    _, _, again, edited = made("fraud")
    for before, after in zip(tables(again["Strategy"])[-1], tables(edited["Strategy"])[-1], strict=True):
        assert after["profit"] - before["profit"] == pytest.approx(
            150 * (before["cutoff"] <= RISK).sum() if before["cutoff"] != "none" else 0
        )


def test_a_rule_that_is_no_cutoff_has_its_own_line(made):
    result, _, again, edited = made("follow-up")
    before, after = (tables(book["Strategy"])[1][-1] for book in (again, edited))
    policy = result.option(result.decision).policy
    assert (before["model"], before["profit"]) == (result.decision, pytest.approx(policy.profit.value))
    assert after["profit"] == pytest.approx(policy.profit.value - 10 * policy.fn)


def test_a_payoff_can_be_filled_in_where_there_was_none(made):
    _, _, again, edited = made("no payoff")
    assert tables(again["Strategy"])[2][0]["cutoff"] == "n/a"
    assert tables(edited["Strategy"])[2][0]["profit"] == judged("fn=-3,tn=1")["pd"].best.profit.value


def test_under_a_prevalence_the_counts_are_real_and_the_money_restated(made):
    line = tables(made("prevalence")[-1]["Strategy"])[1][0]
    passed = line["cutoff"] > RISK
    missed, cleared = (BAD & passed).sum(), (~BAD & passed).sum()
    assert (line["bad loans approved"], line["good loans approved"]) == pytest.approx((missed, cleared))
    assert line["profit"] == pytest.approx(4000 * (-20 * 0.05 * missed / BAD.sum() + 5 * 0.95 * cleared / (~BAD).sum()))


def test_a_matrix_and_an_emptied_assumption(made):
    assert tables(made("matrix")[3]["Strategy"])[1][0]["profit"] == 80 * 5 - 7 * 20
    assert tables(made("rating")[2]["Strategy"])[2][0]["cutoff"] == "High"
    assert "An assumption is not a number" in said(made("rating")[3])
