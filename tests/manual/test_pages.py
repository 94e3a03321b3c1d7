"""The generated pages are current, and every link leads somewhere."""

import doctest
import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
REFERENCE = runpy.run_path(str(ROOT / "scripts" / "make_reference.py"))


@pytest.mark.parametrize("name", REFERENCE["PAGES"])
def test_generated_page_is_current(name):
    assert (ROOT / "docs" / name).read_text("utf-8") == REFERENCE["page"](name), "run: make docs"


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/**/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_each_example_of_the_library_runs_on_its_own():
    examples = re.findall(r"^```pycon\n(.*?)^```", (ROOT / "docs/library.md").read_text("utf-8"), re.M | re.S)
    assert examples
    for text in examples:
        assert not doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, "", None, 0)).failed, text


@pytest.mark.parametrize("name", REFERENCE["PAGES"])
def test_each_row_of_a_table_is_one_line(name):
    for line in (ROOT / "docs" / name).read_text("utf-8").splitlines():
        assert line.startswith("|") == line.endswith("|"), line
