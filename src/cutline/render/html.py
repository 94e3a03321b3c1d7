"""A document as one page, with nothing outside it, that opens with the decision and goes on to the evidence."""

import base64
import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from importlib.resources import files
from itertools import count
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape

from cutline.core.parsing import printable
from cutline.render import fitting
from cutline.render.names import LABEL, distinct, shortened
from cutline.render.screen_layout import layout_of
from cutline.render.section import Document, Drawing, Grid, NothingToDraw, Section
from cutline.render.svg import Picture, picture

_MOST_LISTED = 60
_MOST_BYTES = 1_000_000
_ROOM_FOR_NOTES = 20_000


def render(document: Document, names: Sequence[str], title: str | None = None, *, links: bool = True) -> str:
    """`names` are those of the models. Without `links` there is no table of contents."""
    serials = count()

    def pictures(drawings: Iterable[Drawing], *, low: bool = False) -> Iterator[Picture]:
        for drawing in drawings:
            with suppress(NothingToDraw):
                yield picture(drawing, str(next(serials)), low=low)

    labels = {name: label for name, label in distinct(names, LABEL).items() if label != name}
    headline, standfirst = _split(document.opening.verdict, names)
    first_picture = next(pictures(document.opening.charts, low=True), None)
    layout = layout_of(document, (headline, standfirst), first_picture, partial(_labelled, labels=labels))
    document, more_urgent = layout.document, document.urgent[len(layout.findings) :]
    script = _asset("formulas.js") + _asset("whatif_chart.js") + _asset("whatif.js")
    drawn = [list(pictures(section.charts)) for section in document.sections]
    fill = partial(
        _environment().get_template("page.html").render,
        labels=labels,
        layout=layout,
        document=document,
        opening=document.opening,
        subject=title or document.opening.subject,
        headline=headline,
        standfirst=standfirst,
        first_picture=first_picture,
        urgent=layout.findings,
        more_urgent=len(more_urgent),
        findings=[*more_urgent, *document.other_findings][:_MOST_LISTED],
        what_if=document.what_if,
        links=links,
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )

    def page(sections: Sequence[Section]) -> str:
        return fill(sections=list(zip(sections, drawn, strict=True)))

    whole = page(document.sections)
    if (excess := len(whole.encode()) - _MOST_BYTES) < 0:
        return whole
    return page(fitting.lightened(document.sections, excess + _ROOM_FOR_NOTES, partial(_weight, labels=labels)))


def _weight(grid: Grid, labels: Mapping[str, str]) -> int:
    """In bytes."""
    blocks: Any = _environment().get_template("blocks.html").make_module({"labels": labels})
    return len(blocks.table(grid).encode())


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
    environment.filters.update(prose=_prose, beside=fitting.beside, letters_across=fitting.letters_across)
    environment.tests.update(narrow=fitting.is_narrow, long=fitting.is_long)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False, "default": vars}
    return environment


def _asset(name: str) -> Markup:
    return Markup((files(__package__) / "templates" / name).read_text("utf-8"))


def _split(verdict: str, names: Iterable[str]) -> tuple[str, str]:
    """The first sentence and the rest. A full stop inside a name ends no sentence."""
    skipped = "|".join(re.escape(name) for name in sorted(names, key=len, reverse=True) if name)
    end = next((found.end() for found in re.finditer(f"{skipped}|(\\. )", verdict) if found[1]), len(verdict))
    return verdict[:end].strip(), verdict[end:]


def _labelled(text: str, labels: Mapping[str, str]) -> str:
    for name in sorted(labels, key=len, reverse=True):
        text = text.replace(name, labels[name])
    return text


@pass_context
def _prose(context: Context, text: str) -> Markup:
    """Text that may hold names from the data: escaped, with each model under its label, and free to wrap."""
    cut = re.sub(r"\S{80,}", lambda word: shortened(word[0]), printable(_labelled(text, context["labels"])))
    wrapping = re.sub(r"[\w…]{24,}", lambda word: word[0].replace("_", "_<wbr>"), str(escape(cut)))
    return Markup(re.sub(r"(?<= )--[a-z-]{1,20}(?= )", r'<span class="flag">\g<0></span>', wrapping))
