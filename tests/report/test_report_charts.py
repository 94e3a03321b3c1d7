"""`result.plot`: the charts on the user's own axes."""

import io

import matplotlib as mpl
import numpy as np
import pytest
from helpers.samples import loans
from matplotlib import pyplot as plt
from matplotlib.figure import Figure

import cutline as cl
from cutline.render.palette import PENS
from cutline.render.section import NothingToDraw
from cutline.render.view import View
from cutline.report import charts_of


def axes():
    return Figure().add_subplot()


def drawn(result):
    """The axes of every chart that applies, by name."""
    found = {}
    for name in charts_of():
        try:
            found[name] = getattr(result.plot, name)(axes())
        except NothingToDraw:
            continue
    return found


def test_every_chart_draws_and_leaves_the_style_alone(result_of):
    before = dict(mpl.rcParams)
    found = drawn(result_of("limits")) | drawn(result_of("odd names")) | drawn(result_of("no outcomes"))
    found |= drawn(result_of("maturity")) | drawn(result_of("drifted inputs"))
    lending = cl.evaluate(loans(), outcome="y", score="pd", payoff="lending(amount,15%,50%)")
    found |= {"pricing": lending.plot.pricing(axes()), "trade_offs": result_of("no payoff").plot.trade_offs(axes())}
    assert set(found) == set(charts_of()) == set(dir(result_of("limits").plot))
    for ax in found.values():
        ax.figure.savefig(io.BytesIO(), format="png", dpi=30)
        assert ax.get_title("left")
        assert ax.has_data()
    assert dict(mpl.rcParams) == before


def test_names_stay_text(result_of):
    result = result_of("odd names")
    with mpl.rc_context({"font.family": "DejaVu Sans"}):
        texts = result.plot.roc(axes()).get_legend().get_texts()
    assert [text.get_text() for text in texts[:4]] == [*list(result.models)[:3], r"\u6a21\u578b\x1b\x00"]
    assert not any(text.get_parse_math() for text in texts)


def test_the_profit_curve_peaks_at_the_best_cutoff(result_of):
    result = result_of("demo")
    x, y = result.plot.profit(axes(), model="pd_gbm").lines[0].get_data()
    best = result["pd_gbm"].best
    assert (x[y.argmax()], y.max()) == pytest.approx((best.approval_rate.value, best.profit.value))


def test_the_shaded_region_ends_at_the_limit(result_of):
    (region,) = result_of("limits").plot.profit(axes()).collections[0].get_paths()
    assert region.vertices[:, 0].min() == 0
    assert region.vertices[:, 0].max() == pytest.approx(0.8, abs=10 / result_of("limits").rows)


def test_safer_scores_put_the_events_on_the_left(result_of):
    others, events = (patch.get_data() for patch in result_of("points").plot.scores(axes()).patches)
    means = [np.average(side.edges[1:], weights=side.values) for side in (events, others)]
    assert means[0] < means[1] - 20
    assert 0.95 < events.values.sum() <= 1 + 1e-9


def test_a_model_keeps_its_colour(result_of):
    plot = result_of("demo").plot
    among = plot.roc(axes()).lines[2].get_color()
    assert among == plot.ks(axes(), model="pd_gbm").lines[0].get_color() == PENS[1].colour


def test_the_recommended_model_is_among_those_drawn_and_no_two_share_a_pen(result_of):
    result = result_of("crowded")
    cast = View.of(result)
    assert result.recommended in cast.models
    assert len({cast.pens[name] for name in cast.models}) == len(cast.models) == len(PENS)


def test_without_axes_a_figure_is_made_only_if_there_is_something_to_draw(result_of):
    plt.switch_backend("agg")
    plt.close("all")  # the manual's examples leave theirs open
    with pytest.raises(cl.InputError, match="needs a payoff"):
        result_of("no payoff").plot.profit()
    assert plt.get_fignums() == []
    figure = result_of("no payoff").plot.metric(name="f1").figure
    assert plt.get_fignums() == [figure.number]
    plt.close(figure)


def test_a_chart_without_dots_leaves_the_layout_alone(result_of):
    figure = plt.Figure(figsize=(5, 7), layout="constrained")
    upper, lower = figure.subplots(2)
    result_of("limits").plot.period_stability(upper)
    figure.draw_without_rendering()
    assert min(upper.get_position().height, lower.get_position().height) > 0.25


def test_mistakes_are_explained(result_of):
    plot = result_of("odd names").plot
    with pytest.raises(AttributeError, match="profit"):
        plot.proft()
    with pytest.raises(cl.InputError, match="_leading"):
        plot.roc(axes(), model="leading")
    with pytest.raises(cl.InputError, match="by column"):
        plot.segments(axes(), by="region")
    with pytest.raises(cl.InputError, match="needs outcomes"):
        result_of("no outcomes").plot.roc(axes())
