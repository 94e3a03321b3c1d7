"""A document as one page, with nothing outside it, that opens with the decision and goes on to the evidence."""

import base64
import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.resources import files
from itertools import count, islice

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from cutline.core.parsing import printable
from cutline.render.first_screen import MOST_FINDINGS, for_page
from cutline.render.palette import shortened
from cutline.render.section import Document, Drawing, Grid, NothingToDraw
from cutline.render.svg import Picture, picture

_MOST_LISTED = 60


def render(document: Document, names: Iterable[str], title: str | None = None, *, links: bool = True) -> str:
    """`names` are those of the models. Without `links` there is no table of contents."""
    serials = count()

    def pictures(drawings: Iterable[Drawing]) -> Iterator[Picture]:
        for drawing in drawings:
            with suppress(NothingToDraw):
                yield picture(drawing, str(next(serials)))

    document = for_page(document)
    opening, urgent = document.opening, document.urgent
    shown = min(len(urgent), MOST_FINDINGS)
    script = _asset("formulas.js") + _asset("whatif_chart.js") + _asset("whatif.js")
    headline, standfirst = _split(opening.verdict, names)
    template = _environment().get_template("page.html")
    return template.render(
        document=document,
        opening=opening,
        subject=title or opening.subject,
        headline=headline,
        standfirst=standfirst,
        first_pictures=list(islice(pictures(opening.charts), 1)),
        urgent=urgent[:shown],
        more_urgent=len(urgent) - shown,
        findings=[*urgent[shown:], *document.other_findings][:_MOST_LISTED],
        what_if=document.what_if,
        sections=[(section, list(pictures(section.charts))) for section in document.sections],
        links=links,
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def embedded(page: str) -> str:
    """The page in a frame of its own, so that it shares no style, script or id with a notebook.

    In such a frame a link to a section would load the notebook's own address, so the page must have none.
    """
    return _environment().get_template("frame.html").render(page=page)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(prose=_prose, narrow=_narrow, beside=_beside)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False, "default": vars}
    return environment


def _asset(name: str) -> Markup:
    return Markup((files(__package__) / "templates" / name).read_text("utf-8"))


def _split(verdict: str, names: Iterable[str]) -> tuple[str, str]:
    """The first sentence and the rest. A full stop inside a name ends no sentence."""
    skipped = "|".join(re.escape(name) for name in sorted(names, key=len, reverse=True) if name)
    end = next((found.end() for found in re.finditer(f"{skipped}|(\\. )", verdict) if found[1]), len(verdict))
    return verdict[:end].strip(), verdict[end:]


def _prose(text: str) -> Markup:
    """Text that may hold names from the data: escaped, with endless words cut, and long ones free to wrap."""
    cut = re.sub(r"\S{80,}", lambda word: shortened(word[0]), printable(text))
    return Markup(re.sub(r"\w{24,}", lambda word: word[0].replace("_", "_<wbr>"), str(escape(cut))))


def _narrow(grid: Grid) -> bool:
    """Whether it fits next to a picture."""
    return len(grid.headings) <= 5 and all(len(c.text + c.interval) < 14 for line in grid.lines for c in line.cells)


def _beside(grid: Grid) -> tuple[int | None, int]:
    """If just one column has intervals, they fit beside its values: its place, and their length."""
    columns = zip(*(line.cells for line in grid.lines), strict=True)
    lengths = [max(len(cell.interval) for cell in column) for column in columns]
    found = [(place, length) for place, length in enumerate(lengths) if length]
    return found[0] if len(found) == 1 else (None, 0)
