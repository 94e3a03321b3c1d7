"""The page as text: what it says, what it leaves out, and what it is made of."""

import json
import re
import subprocess
import sys
from html.parser import HTMLParser

import matplotlib as mpl
import pytest
from helpers.samples import loans

import cutline as cl
from cutline.core import formatting


class Read(HTMLParser):
    """A page's tags, attributes and visible text."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.pieces = [], [], []
        self.feed(html.replace("<wbr>", ""))
        self.text = " ".join(" ".join(self.pieces).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += attrs

    def handle_data(self, data):
        if self.cdata_elem not in ("script", "style"):
            self.pieces.append(data)

    def values(self, name):
        return [value for key, value in self.attributes if key == name]


def first_screen(html):
    return Read(html[html.index("<main>") : html.index("<nav")]).text


def parts(html):
    return re.findall(r'<a href="#part-\d+">(.*?)</a>', html)


def test_every_page_is_small_and_whole(case, html_of):
    html = html_of(case)
    page = Read(html)
    assert len(html.encode()) < 1_000_000
    assert not re.search(r"\b(None|nan|inf)\b", page.text)
    ids = page.values("id")
    assert len(ids) == len(set(ids))
    targets = {*page.values("href"), *re.findall(r"url\((.*?)\)", html)} - {"data:,"}
    assert targets <= {f"#{name}" for name in ids}
    assert not page.values("src")
    assert page.values("content")[0].startswith("default-src 'none';")


@pytest.mark.parametrize("name", ["limits", "infeasible", "screening", "tables", "alarm"])
def test_a_reloaded_result_gives_the_same_page_in_any_style(name, result_of, html_of, tmp_path):
    result_of(name).to_json(tmp_path / "result.json")
    with mpl.rc_context({"font.size": 30, "axes.grid": True, "svg.fonttype": "path"}):
        before = dict(mpl.rcParams)
        html = cl.load(tmp_path / "result.json").to_html(tmp_path / "page.html")
        assert dict(mpl.rcParams) == before
    assert html == html_of(name) == (tmp_path / "page.html").read_text("utf-8")


def test_the_first_screen_holds_the_decision_with_the_honest_profit(result_of, html_of):
    result, text = result_of("demo"), first_screen(html_of("demo"))
    best = result[result.recommended].best
    assert result.verdict in text
    assert f"expected profit {formatting.money(best.honest_profit.value)} " in text
    assert formatting.span(best.baseline_gains["pass_everyone"], formatting.signed(formatting.money)) in text
    assert formatting.money(best.profit.value) not in text
    assert f"would approve {formatting.count(result.comparisons[0].swap_sets[0].swap_in.rows)} " in text
    assert "ROC" not in text


@pytest.mark.parametrize("name", ["demo", "infeasible", "tables", "alarm"])
def test_every_finding_is_on_the_page_once(name, result_of, html_of):
    listed = Read("".join(re.findall(r'(?s)<ul class="findings">.*?</ul>', html_of(name)))).text
    assert {listed.count(finding.message) for finding in result_of(name).findings} == {1}


@pytest.mark.parametrize(
    ("name", "present", "absent"),
    [
        ("demo", {"Ranking", "Strategy", "Challengers", "Other payoffs", "Risk levels"}, {"Grades", "Over time"}),
        ("limits", {"Grades", "Over time"}, {"Follow-up test", "A rule per case"}),
        ("no payoff", {"Ranking", "Challengers"}, {"Other payoffs"}),
        ("points", {"Scores", "Strategy"}, {"Challengers", "Risk levels", "Decision curve"}),
        ("screening", {"Follow-up test", "Decision curve"}, {"Stability"}),
        ("fraud", {"A rule per case"}, {"Follow-up test"}),
        ("one class", {"Scores"}, {"Ranking", "Strategy", "Challengers", "Other payoffs"}),
        ("constant", {"Risk levels"}, {"Ranking"}),
        ("tables", {"Counts and rates", "Other payoffs"}, {"Ranking", "Strategy"}),
        ("alarm", {"Stability", "Ranking", "Grades"}, {"Follow-up test"}),
        ("no outcomes", {"Stability"}, {"Scores", "Ranking"}),
    ],
)
def test_a_part_is_there_only_if_it_applies(name, present, absent, html_of):
    assert set(parts(html_of(name))) & (present | absent) == present


def test_words_follow_the_job(html_of):
    text = first_screen(html_of("screening"))
    assert "referred" in text
    assert not re.search("approv|declin", text)


def test_the_region_outside_the_limits_is_marked(html_of):
    assert "outside the limits" in first_screen(html_of("limits"))
    assert "outside the limits" not in first_screen(html_of("demo"))


def test_a_given_cutoff_is_shown_as_given(html_of):
    assert re.search(r'<tr class="chosen"><td>540.5</td><td>[\d.]+%</td>', html_of("points"))


def test_a_cutoff_that_breaks_the_limits_is_not_the_one_marked(result_of, html_of):
    result, html = result_of("bad cutoff"), html_of("bad cutoff")
    marked = Read(re.search(r'<tr class="chosen">.*?</tr>', html)[0]).text.split()
    assert (marked[0], marked[2]) == (result.recommended, formatting.score(result[result.recommended].best.cutoff))
    assert "old breaks the limits, unlike new" in html


def test_what_does_not_fit_is_counted(html_of):
    text = Read(html_of("crowded")).text
    assert "12 of 13 models" in text
    assert "50 of 60 groups" in text


def test_names_stay_text(result_of, html_of):
    html = html_of("odd names")
    page = Read(html)
    for name in [*list(result_of("odd names").models)[:3], "模型\\x1b\\x00", "</svg>", "$\\bad$", "北京", "<i>$a$"]:
        assert name in page.text
    assert page.tags.count("script") == html.count("</script>") == 2
    assert page.tags.count("svg") == html.count("</svg>")
    assert not re.search("[\x00\x1b]|w{100}|z{100}", html)
    data = json.loads(re.search(r'id="stops">(.*?)</script>', html)[1])
    assert data["models"][0]["label"] == "</script><b>x"


def test_importing_cutline_loads_nothing_for_drawing():
    code = "import sys, cutline; print({'matplotlib', 'jinja2'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.parametrize(("payoff", "first"), [(None, "Grades"), ("fn=-4,tn=1", "What if")])
def test_a_validation_leads_with_its_grades(payoff, first):
    page = cl.evaluate(loans(2000), outcome="y", score="pd", grade="grade", payoff=payoff).to_html()
    assert re.search(r'<nav aria-label="Contents">\s*<a[^>]*>([^<]*)', page)[1] == first
    assert re.search(r"</nav>.*?<h2>([^<]*)", page, re.DOTALL)[1] == first
