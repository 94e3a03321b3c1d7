"""Nothing is lost, cut off or overlaid: on a desktop, on a phone and on paper."""

import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import cutline as cl
from cutline import report
from cutline.render import html

PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 800}
A4 = {"width": 688, "height": 1017}  # within the margins
CLASHES = """() => [...document.querySelectorAll("svg")].flatMap((svg) => {
  const frame = svg.getBoundingClientRect();
  const texts = [...svg.querySelectorAll("text")].map((text) => [text.textContent, text.getBoundingClientRect()])
    .filter(([text, box]) => text && box.width);
  const shared = (a, b, from, to) => Math.min(a[to], b[to]) - Math.max(a[from], b[from]);
  return texts.flatMap(([text, box], place) => [
    ...(box.left < frame.left - 8 || box.right > frame.right + 8 ? [`${text} runs out of ${svg.ariaLabel}`] : []),
    ...texts.slice(0, place)
      .filter(([, other]) => shared(box, other, "left", "right") > 1 && shared(box, other, "top", "bottom") > 4)
      .map(([other]) => `${text} is over ${other} in ${svg.ariaLabel}`),
  ]);
})"""
TOO_WIDE = """() => [...document.querySelectorAll(".scroll")]
  .filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.querySelector("tr").innerText)"""
FIGURELESS = """() => [...document.querySelectorAll(".scroll")].filter((box) => {
  const figure = box.querySelector("td:not(.words)");
  return figure && figure.getBoundingClientRect().right > box.getBoundingClientRect().right + 1;
}).map((box) => box.querySelector("tr").innerText)"""


def test_every_page_fits_a_phone_and_a_sheet_of_paper(case, show, html_of):
    page = show(html_of(case), viewport=A4)
    page.emulate_media(media="print")
    assert page.evaluate("[...document.querySelectorAll('table')].filter((each) => !each.checkVisibility())") == []
    assert page.evaluate(TOO_WIDE) == []
    page.emulate_media(media="screen")
    page.set_viewport_size(PHONE)
    page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert page.evaluate(FIGURELESS) == []
    assert page.evaluate(CLASHES) == []


def test_the_long_cutoffs_of_a_rare_event_keep_apart_in_a_chart(show):
    rng = np.random.default_rng(1)
    risk = 1 / (1 + np.exp(8.3 - 2.1 * rng.normal(size=200_000)))
    document = report.describe(cl.evaluate(outcome=rng.random(risk.size) < risk, score=risk))
    page = show(html.render(replace(document, sections=()), ["score"]), viewport=PHONE)
    assert "trades" in page.inner_text("#decision figcaption")
    assert page.evaluate(CLASHES) == []


def test_a_pdf_has_every_folded_table(show, html_of, tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")
    page = show(html_of("limits"))
    page.pdf(path=tmp_path / "page.pdf", format="A4")
    done = subprocess.run(["pdftotext", "-raw", tmp_path / "page.pdf", "-"], capture_output=True, text=True, check=True)
    folded = {*page.locator("details summary, details tr:last-child td:last-child").all_text_contents()}
    assert len(folded) > 10
    printed = re.sub(r"\s", "", done.stdout)
    assert [text for text in folded if re.sub(r"\s", "", text) not in printed] == []


@pytest.mark.parametrize("name", ["demo", "holdout", "screening", "fraud", "alarm", "no outcomes", "tables", "crowded"])
def test_the_first_screen_is_one_screen(name, show, html_of):
    box = show(html_of(name), viewport=DESKTOP).locator("#decision").bounding_box()
    assert box["y"] + box["height"] <= DESKTOP["height"]


def test_long_names_differ_wherever_they_stand_together(show, html_of):
    page = show(html_of("long names"))
    together = page.evaluate(
        """() => [
          ...[...document.querySelectorAll("select, figcaption, .sideways thead tr")].map((each) => each.children),
          ...[...document.querySelectorAll("figure svg")].map((svg) => svg.querySelectorAll("text")),
          document.querySelectorAll("summary"),
          document.querySelectorAll("#decision .model"),
        ].map((all) => [...all].map((each) => each.textContent).filter((text) => text.includes("…")))"""
    )
    assert sum(map(len, together)) > 50
    assert [names for names in together if len(set(names)) < len(names)] == []
    assert page.inner_text("#decision .chosen .model") in page.inner_text("h1")


def test_every_model_gets_its_back_test(show, result_of, html_of):
    titles = show(html_of("long names")).locator("h3, summary").all_text_contents()
    assert sum(title.startswith("Grades of ") for title in titles) == len(result_of("long names").models) > 3


def test_a_page_that_would_be_too_heavy_names_the_tables_that_it_leaves_out(result_of):
    result = result_of("long names")
    document = report.describe(result)
    (grades,) = (section for section in document.sections if section.title == "Grades")
    heavy = [replace(grades, charts=(), grids=[*grades.grids] * 20)] * 5
    page = html.render(replace(document, sections=heavy), result.settings.score)
    assert 900_000 < len(page.encode()) < 1_000_000
    left_out = sum(1 + int(more) for more in re.findall(r"no room for “.*?” and (\d+) more tables", page))
    assert page.count("<details") + left_out == sum(grid.folded for section in heavy for grid in section.grids)
