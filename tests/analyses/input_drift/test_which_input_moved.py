"""The drift of inputs, against plain counts, plain least squares and known truths."""

import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cutline as cl
from cutline.analyses.input_profile import sample as sampling

INPUTS = ["income", "debt", "age", "channel"]


def book(seed, rows=6000, *, debt=0.0, age=0.0):
    """The score uses income, debt and channel. It does not use age, which goes with debt."""
    rng = np.random.default_rng(seed)
    earning, owing, rest = rng.normal(size=(3, rows))
    table = pl.DataFrame(
        {
            "income": np.exp(10 + 0.5 * earning),
            "debt": owing + debt,
            "age": 40 + 8 * owing + 6 * rest + age,
            "channel": rng.choice(["branch", "web", "broker"], rows, p=[0.5, 0.3, 0.2]),
            "luck": rng.random(rows),
        }
    )
    return scored(table)


def scored(table):
    channel = pl.col("channel").replace_strict({"branch": 0.0, "web": 0.2, "broker": 0.5}, default=1.5)
    income = (pl.col("income").log() - 10).fill_null(-1.5)
    table = table.with_columns(log_odds=-2 - income + 0.8 * pl.col("debt") + channel)
    table = table.with_columns(pd=1 / (1 + (-pl.col("log_odds")).exp()), points=600 - 30 * pl.col("log_odds"))
    return table.with_columns(bad=pl.col("luck") < pl.col("pd"))


def baseline_of(table, **more):
    return cl.evaluate(table, **{"outcome": "bad", "score": "pd", "inputs": INPUTS} | more)


@pytest.fixture(scope="module")
def baseline():
    return baseline_of(book(0))


def monitor(table, baseline, **more):
    return cl.monitor(table.drop("bad"), baseline=baseline, **more)


def codes(result):
    return {finding.code for finding in result.findings if finding.code.startswith("input")}


def indicators(table, profile):
    """A column for each bin of each input."""
    found = {}
    for name, bins in profile.bins.items():
        if bins.labels:
            found[name] = table[name].to_numpy()[:, None] == np.array(bins.labels)
        else:
            found[name] = np.digitize(table[name], bins.edges)[:, None] == np.arange(len(bins.edges) + 1)
    return found


@pytest.mark.parametrize(("score", "fitted"), [("pd", "log_odds"), ("points", "points")])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_figures_equal_plain_least_squares(score, fitted, weighted):
    old, new = (t.with_columns(w=1 + 3 * pl.col("luck") * weighted) for t in (book(0), book(1, debt=0.4, age=9)))
    how = {"weight": "w"} if weighted else {}
    base = baseline_of(old, score=score, higher_is_safer=score == "points", **how)
    found = {row["input"]: row for row in monitor(new, base).table("inputs").to_dicts()}

    before, after = (indicators(table, base.input_profile) for table in (old, new))
    root, y = np.sqrt(old["w"].to_numpy()), old[fitted].to_numpy()
    within = []
    for name in ("income", "debt", "age"):
        plain = old[name].to_numpy() / min(abs(edge) for edge in base.input_profile.bins[name].edges if edge)
        for values in (plain, np.arcsinh(plain)):
            within.append(values - before[name] @ [np.average(values, weights=root**2 * b) for b in before[name].T])
    design = np.column_stack([*before.values(), *within])
    solution = np.linalg.lstsq(design * root[:, None], y * root, rcond=None)[0]
    effects = dict(zip(before, np.split(solution, np.cumsum([b.shape[1] for b in before.values()])), strict=False))
    total = np.average(new[fitted], weights=new["w"]) - np.average(y, weights=old["w"])
    for name in INPUTS:
        then, now = np.average(before[name], 0, old["w"]), np.average(after[name], 0, new["w"])
        assert found[name]["psi"] == pytest.approx(((now - then) * np.log(now / then)).sum())
        assert found[name]["score_shift"] == pytest.approx((now - then) @ effects[name], abs=0.015 * abs(total))
    assert abs(found["age"]["score_shift"]) < 0.02 * abs(total)
    row = found["debt"]
    assert row["total_shift"] == pytest.approx(total)
    assert row["unexplained"] + sum(each["score_shift"] for each in found.values()) == pytest.approx(total)
    left = np.cov(y - design @ solution, aweights=old["w"]) / np.cov(y, aweights=old["w"])
    assert row["r_squared"] == pytest.approx(1 - left, abs=1e-3)


@pytest.mark.parametrize("outcomes", [False, True])
def test_an_alarm_names_the_input_that_matters_and_not_the_one_that_drifts_most(baseline, outcomes):
    new = book(1, debt=0.6, age=15)
    result = cl.monitor(new if outcomes else new.drop("bad"), baseline=baseline)
    table = result.table("inputs")
    assert (table["input"][0], table.sort("psi")["input"][-1]) == ("debt", "age")
    assert result.alarm
    assert "debt accounts for +0.4" in result.verdict
    assert "age " not in result.verdict
    (finding,) = (each for each in result.findings if each.code == "input_shifted")
    assert finding.message.startswith("age ")


def test_an_alarm_on_the_risk_levels_names_an_input_that_moved_the_scores(baseline):
    sound = book(1)
    result = cl.monitor(scored(sound.with_columns(pl.col("debt") + 0.33)).with_columns(sound["bad"]), baseline=baseline)
    assert {check.check for check in result.checks if check.alarm} == {"calibration"}
    assert "debt accounts for" in result.verdict


def test_drift_that_leaves_the_scores_alone_is_no_alarm(baseline):
    result = monitor(book(1, age=10), baseline)
    assert not result.alarm
    assert codes(result) == {"input_shifted"}
    assert result.inputs.shifts["pd"].movers == ()


def test_nothing_is_named_when_nothing_changed(baseline):
    result = monitor(book(1), baseline)
    assert not codes(result)
    assert "No notable shift shows in the 4 inputs" in str(result)


def test_inputs_that_cancel_out_are_both_said_to_move_the_score(baseline):
    result = monitor(scored(book(1, debt=0.5).with_columns(pl.col("income") * np.exp(0.4))), baseline)
    assert not result.alarm
    assert set(result.inputs.shifts["pd"].movers) == {"debt", "income"}


def test_an_input_that_only_narrows_the_scores_is_named(baseline):
    result = monitor(scored(book(1).with_columns(debt=0.0)), baseline)
    assert result.alarm
    assert "mix of scores was moved most by debt" in result.verdict


def test_a_new_model_is_not_blamed_on_an_input(baseline):
    result = monitor(book(1, age=10).with_columns(pl.col("pd") ** 0.6), baseline)
    assert result.alarm
    assert "no input is shown to account for it" in result.verdict


def test_an_input_that_the_scores_did_not_follow_is_not_blamed(baseline):
    result = monitor(book(1).with_columns(pl.col("income") / 12), baseline)
    shift = result.inputs.shifts["pd"]
    assert (shift.movers, shift.unfollowed) == ((), ("income",))
    assert "but it did not follow" in result.summary(detail=True).replace("\n", " ")


def some(share):
    return pl.int_range(pl.len()) < share * pl.len()


def test_lost_values_are_named_and_measured_though_the_baseline_had_none(baseline):
    sound = book(1)
    new = scored(sound.with_columns(income=pl.when(~some(0.3)).then("income")))
    result = cl.monitor(new, baseline=baseline)
    assert codes(result) == {"input_missing_rose"}
    truth = new["log_odds"].mean() - sound["log_odds"].mean()
    assert result.inputs.shifts["pd"].parts["income"].value == pytest.approx(truth, abs=0.03)
    assert result.next_steps[0].action == "mend_feed"
    assert "income is missing in 30.0% of the rows, against 0%" in result.next_steps[0].message


def test_the_section_opens_with_a_fault_in_the_feed_and_marks_its_row(baseline):
    new = book(1, debt=0.6).with_columns(age=pl.when(pl.int_range(pl.len()) % 4 > 0).then("age"))
    lead, *lines = monitor(new, baseline).summary(section="inputs", width=500).splitlines()[1:]
    assert lead.startswith("age is missing in 25.0% of the rows")
    assert [line.split()[0] for line in lines if " ! " in line] == ["age"]


def test_a_column_that_is_wholly_empty_is_a_suspect(baseline):
    result = monitor(scored(book(1).with_columns(income=pl.lit(None, pl.Float64))), baseline)
    assert "may come from the change in income" in result.summary(section="inputs", width=500)
    assert "income is missing in 100% of the rows" in result.summary(width=500)
    assert len(result.verdict.split(". ")) == 3


@pytest.mark.parametrize(("rows", "share", "named"), [(6000, 0.012, True), (6000, 0.008, False), (40, 0.02, False)])
def test_a_rise_in_missing_values_must_be_sure_and_matter(baseline, rows, share, named):
    new = book(1, rows).with_columns(age=pl.when(~some(share)).then("age"))
    assert monitor(new, baseline).inputs.changes["age"].missing_rose == named


def test_the_gaps_of_one_borrower_are_no_rise(baseline):
    new = book(1).with_columns(
        age=pl.when(~some(0.03)).then("age"), who=pl.when(some(0.03)).then(0).otherwise(pl.int_range(pl.len()))
    )
    assert monitor(new, baseline, id="none").inputs.changes["age"].missing_rose
    assert not monitor(new, baseline, id="who").inputs.changes["age"].missing_rose


def test_a_new_label_is_named_and_measured(baseline):
    new = scored(book(1).with_columns(channel=pl.when(some(0.2)).then(pl.lit("app")).otherwise("channel")))
    result = monitor(new, baseline)
    assert [f.message for f in result.findings if f.code.startswith("input")] == [
        "channel has a label that the baseline never had: 'app' (20.0% of the rows)."
    ]
    assert result.inputs.shifts["pd"].parts["channel"].value == pytest.approx(0.2 * (1.5 - 0.16), abs=0.02)


def test_another_spelling_or_type_is_no_new_label():
    def flags(table):
        return table.with_columns(owner=pl.col("debt") > 0, zone=(pl.col("age") // 20).cast(int))

    base = baseline_of(flags(book(0)), inputs=["channel", "owner", "zone"])
    new = flags(book(1)).with_columns(
        pl.col("channel").str.to_uppercase(), pl.col("owner").cast(int), pl.col("zone").cast(str)
    )
    assert max(change.psi for change in monitor(new, base).inputs.changes.values()) < 0.01


@pytest.mark.parametrize(
    ("name", "factor", "named"),
    [
        ("income", 1 / 1000, 1 / 1000),
        ("income", 1 / 12, 1 / 12),
        ("income", 150, 150),
        ("debt", 100, 100),
        ("age", 2.2046, 2.2046),
        ("income", 1.5, None),
    ],
)
def test_a_change_of_unit_is_named_with_its_factor(baseline, name, factor, named):
    change = monitor(book(1).with_columns(pl.col(name) * factor), baseline).inputs.changes[name]
    assert change.shifted
    assert (change.new_unit and change.new_unit.factor) == pytest.approx(named)


def test_months_given_as_years_are_a_change_of_unit():
    term = pl.when(pl.col("debt") > 0.5).then(60).otherwise(36)
    base = baseline_of(book(0).with_columns(term=term), inputs="term")
    result = monitor(book(1).with_columns(term=term / 12), base)
    assert "term is about 1/12 of what it was" in result.findings[0].message


@pytest.mark.parametrize("changed", [pl.col("income") + 1e6, pl.col("income") ** 2, pl.lit(0.0), -pl.col("income")])
def test_a_change_of_shape_is_no_change_of_unit(baseline, changed):
    assert codes(monitor(book(1).with_columns(income=changed), baseline)) == {"input_shifted"}


def test_an_absent_input_is_named_and_its_part_is_unexplained(baseline):
    result = monitor(book(1, debt=0.6).drop("debt"), baseline)
    assert codes(result) == {"inputs_absent"}
    assert result.table("inputs").filter(input="debt").select("psi", "change").rows() == [(None, "absent")]
    assert result.inputs.shifts["pd"].unexplained == pytest.approx(0.48, abs=0.05)
    assert "The new rows lack debt" in result.summary(width=500)
    assert codes(monitor(book(1).drop(INPUTS), baseline)) == {"inputs_absent"}


def test_inputs_can_be_narrowed_or_turned_off_but_not_added(baseline):
    assert list(monitor(book(1), baseline, inputs="DEBT").inputs.changes) == ["DEBT"]
    assert monitor(book(1), baseline, inputs="").inputs is None
    with pytest.raises(cl.InputError, match="The baseline has no input 'luck'"):
        monitor(book(1), baseline, inputs="luck")


def test_the_baseline_keeps_no_rare_label_and_no_extreme():
    old = book(0).with_columns(
        channel=pl.when(some(0.0014)).then(pl.lit("the minister")).otherwise("channel"),
        bonus=pl.when(some(0.001)).then(987_654.0).otherwise(0.0),
        debt=pl.when(~some(0.0001)).then("debt"),
    )
    profile = baseline_of(old, inputs=[*INPUTS, "bonus"]).input_profile
    assert profile.bins["channel"].labels == ("branch", "broker", "web")
    assert profile.bins["bonus"].edges == (0, 0.001)
    assert profile.fits["pd"].effects["channel"][-2] is profile.fits["pd"].effects["debt"][-1] is None
    assert not set(profile.bins["income"].edges) & set(old["income"])


def test_a_common_value_leaves_its_spare_bins_to_the_others():
    late = np.random.default_rng(0).choice(4, 6000, p=[0.88, 0.06, 0.04, 0.02])
    assert baseline_of(book(0).with_columns(late=late), inputs="late").input_profile.bins["late"].edges == (1, 2, 3)


def test_the_label_of_one_borrower_is_not_kept():
    old = book(0).with_columns(
        channel=pl.when(some(0.01)).then(pl.lit("the minister")).otherwise("channel"), who=pl.int_range(pl.len()) // 60
    )
    assert "the minister" in baseline_of(old, id="none").input_profile.bins["channel"].labels
    assert "the minister" not in baseline_of(old, id="who").input_profile.bins["channel"].labels


def test_counted_lines_equal_their_rows():
    def lines(seed, **shift):
        return book(seed, 1500, **shift).with_columns(n=1 + (pl.col("age") // 20).cast(int).clip(0))

    def rows(table):
        return table[np.repeat(np.arange(len(table)), table["n"])]

    old, new = lines(0), lines(1, debt=0.5)
    counted = monitor(new, baseline_of(old, count="n")).table("inputs")
    plain = monitor(rows(new), baseline_of(rows(old), id="none")).table("inputs")
    for column in ("psi", "score_shift", "score_shift_low", "critical_value"):
        assert counted[column].to_list() == pytest.approx(plain[column].to_list(), abs=1e-5)


def test_a_sample_by_outcome_is_restated_and_declined_rows_count():
    old, new = book(0, 20_000), book(1)
    thinned = old.filter(pl.col("bad") | (pl.int_range(pl.len()) % 4 == 0))
    declined = new.with_columns(bad=pl.when(pl.col("pd") < 0.25).then("bad"))
    result = cl.monitor(declined, baseline=baseline_of(thinned, prevalence=old["bad"].mean()), prevalence="none")
    assert max(change.psi for change in result.inputs.changes.values()) < 0.01
    assert abs(result.inputs.shifts["pd"].total) < 0.05


@pytest.mark.parametrize("places", [1, 12])
def test_a_sampled_fit_does_not_depend_on_the_order_of_the_rows(monkeypatch, places):
    monkeypatch.setattr(sampling, "FIT_ROWS", 2000)
    old = book(0).with_columns(pl.col("pd").round(places).clip(0.02, 0.98))
    first, second = (baseline_of(table).input_profile for table in (old, old.reverse()))
    assert first.sampled == pytest.approx(2000, rel=0.03)
    assert (first.bins, first.fits["pd"].effects) == (second.bins, second.fits["pd"].effects)
    assert first.bins["channel"].shares[0] == (old["channel"] == "branch").mean()


def test_the_results_are_saved_whole_and_a_damaged_baseline_is_refused(baseline, tmp_path):
    result = monitor(book(1).with_columns(pl.col("income") * 100), baseline)
    for each in (result, baseline):
        each.to_json(tmp_path / "saved.json")
        assert cl.load(tmp_path / "saved.json") == each
    saved = json.loads((tmp_path / "saved.json").read_text())
    saved["input_profile"]["bins"]["debt"]["edges"].pop()
    (tmp_path / "saved.json").write_text(json.dumps(saved))
    with pytest.raises(cl.InputError, match="inputs are incomplete"):
        cl.load(tmp_path / "saved.json")


def test_the_chart_has_a_row_for_each_input(baseline):
    axes = monitor(book(1, debt=0.6), baseline).plot.inputs()
    names = [label.get_text() for label in axes.get_yticklabels()]
    assert (names[0][:9], names[-1], len(names)) == ("debt (PSI", "unexplained", 5)


CELLS = st.sampled_from([[0.0, 1.0], [None], [-np.inf, 1e300, 1e-300, None], [5.0], ["a", "7", None], [True, None]])


@settings(max_examples=40)
@given(CELLS, CELLS, st.sampled_from([3, 30, 400]), st.sampled_from([10, 400]), st.booleans())
def test_any_input_gives_shares_and_parts_that_add_up(before, after, rows, new_rows, flat):
    rng = np.random.default_rng(0)

    def table(cells, size):
        score = np.full(size, 0.3) if flat else rng.random(size).round(1)
        return {"pd": score, "x": [cells[at] for at in rng.integers(len(cells), size=size)]}

    base = baseline_of(table(before, rows) | {"bad": np.arange(rows) % 2}, inputs="x")
    result = cl.monitor(table(after, new_rows), baseline=base)
    change, shift = result.inputs.changes["x"], result.inputs.shifts["pd"]
    assert [sum(change.shares), sum(change.baseline_shares)] == pytest.approx([1, 1])
    assert 0 <= change.psi < np.inf
    assert shift.unexplained + sum(map(float, shift.parts.values())) == pytest.approx(shift.total)
    assert "n/a" not in str(result).partition("Which input")[2]


@pytest.mark.parametrize("lazy", [False, True])
def test_under_a_prevalence_rows_without_an_outcome_keep_their_own_weight(lazy):
    table = book(0).with_columns(bad=pl.when(pl.col("pd") < 0.3).then("bad"))
    rate = table["bad"].mean()
    weights = table["bad"].replace_strict({True: 0.5 / rate, False: 0.5 / (1 - rate)}, default=1.0).to_numpy()
    profile = baseline_of(table.lazy() if lazy else table, prevalence=0.5).input_profile
    assert profile.fits["pd"].mean == pytest.approx(np.average(table["log_odds"], weights=weights))
    shares = np.average(indicators(table, profile)["debt"], axis=0, weights=weights)
    assert profile.bins["debt"].shares[:-2] == pytest.approx(shares)


def test_a_small_batch_that_happens_to_lack_a_rare_label_blames_no_input():
    def with_rare_label(table):
        return scored(
            table.with_columns(channel=pl.when(pl.col("age") > 56).then(pl.lit("mail")).otherwise(pl.lit("web")))
        )

    # One row in 18 has the label, so 20 rows lack it a third of the time.
    new = with_rare_label(book(1, 20).with_columns(pl.col("age").clip(0, 56)))
    shift = monitor(new, baseline_of(with_rare_label(book(0)))).inputs.shifts["pd"]
    assert shift.parts["channel"].low < 0 < shift.parts["channel"].high
    assert not shift.movers


@pytest.mark.parametrize(("rows", "compared"), [(1, False), (9, False), (10, True)])
def test_the_bins_of_a_few_new_cases_are_not_shown(baseline, rows, compared):
    result = monitor(book(1, rows), baseline)
    assert bool(result.inputs.changes) == compared
    assert ("inputs_not_compared" in codes(result)) != compared


@pytest.mark.parametrize("exceptions", [0, 3])
@pytest.mark.parametrize(("usual", "later"), [(0, 1), (0, -0.2), (2024, 2025)])
def test_an_input_that_hardly_varied_in_the_baseline_is_seen_to_move(exceptions, usual, later):
    def flagged(table, rows):
        return table.with_columns(flag=pl.when(pl.int_range(pl.len()) < rows).then(later).otherwise(usual))

    base = baseline_of(flagged(book(0), exceptions), inputs=[*INPUTS, "flag"])
    assert monitor(flagged(book(1), 1800), base).inputs.changes["flag"].shifted
    assert not codes(monitor(flagged(book(1), exceptions), base))


def test_values_that_the_baseline_never_had_are_not_cleared_of_moving_the_score():
    base = baseline_of(book(0).with_columns(waived=0), inputs=[*INPUTS, "waived"])
    new = book(1).with_columns(waived=some(0.4).cast(int))
    result = monitor(new.with_columns(pd=pl.col("pd") ** (1 - 0.7 * pl.col("waived"))), base)
    assert "may come from the change in waived" in result.summary(width=500)
    assert "no notable effect" not in result.summary(detail=True)


def test_no_edge_of_a_small_baseline_is_one_borrowers_value():
    incomes = 20_000 + 1_000 * np.arange(24) + 999
    table = book(0, 24).with_columns(income=incomes, bad=np.arange(24) % 2)
    edges = baseline_of(table, inputs=["income"]).input_profile.bins["income"].edges
    assert edges
    assert not set(edges) & set(incomes)


def test_a_yes_or_no_prediction_moves_by_its_share_and_has_no_log_odds():
    old, new = (t.with_columns(yes=(pl.col("pd") > 0.3).cast(int)) for t in (book(0), book(1, debt=0.8)))
    result = monitor(new, baseline_of(old, score="yes"))
    assert result.inputs.shifts["yes"].total == pytest.approx(new["yes"].mean() - old["yes"].mean())
    assert "log-odds" not in result.verdict


def test_a_probability_given_in_percent_is_not_put_down_to_the_inputs(baseline):
    result = monitor(book(1).with_columns(pl.col("pd") * 100), baseline)
    assert result.alarm
    assert "log-odds" not in result.verdict
    assert not result.inputs.shifts["pd"].parts
    assert "outside 0 to 1" in result.summary(section="inputs")


def test_thin_bins_that_inflate_the_index_make_no_shift(baseline):
    change = monitor(book(42, 60), baseline).inputs.changes["debt"]  # drawn as the baseline was
    assert change.psi > max(change.critical_value, 0.1)
    assert not change.shifted


@pytest.mark.parametrize(("cases", "named"), [(9, False), (10, True)])
def test_a_new_label_of_a_few_cases_is_not_spelt_out(baseline, cases, named):
    channel = pl.when(pl.int_range(pl.len()) < cases).then(pl.lit("the minister")).otherwise("channel")
    result = monitor(book(1, 200).with_columns(channel=channel), baseline)
    assert ("the minister" in result.summary(detail=True)) == named


def test_the_edges_of_a_small_baseline_are_ten_cases_apart():
    table = book(0, 30).with_columns(bad=np.arange(30) % 2)
    edges = baseline_of(table, inputs="income").input_profile.bins["income"].edges
    assert edges
    assert np.bincount(np.digitize(table["income"], edges)).min() >= 10
