"""The parts of a document that a reader can ask for by name."""

from collections.abc import Iterable

from cutline.core import formatting
from cutline.core.errors import InputError
from cutline.core.parsing import fold, printable, quoted
from cutline.render.section import Document, Section

FINDINGS, METHODS = "Findings", "Methods"


def remark_sections(document: Document) -> list[Section]:
    """A section for each heading of the remarks. One that is named after a section repeats what that says."""
    titles = {section.title for section in document.sections}
    return [Section(heading, text) for heading, text in document.paragraphs().items() if heading not in titles]


def outline(document: Document) -> list[Section]:
    """Every part, in the order of the full text. The findings and the methods are given by their titles alone."""
    parts = [document.opening.as_section()] if document.opening.grids else []
    parts += [*remark_sections(document), Section(FINDINGS, "" if document.findings else "There are none.")]
    return [*parts, *document.sections, *([Section(METHODS, "")] if document.methods else [])]


def name_of(title: str) -> str:
    """What is typed for a section.

    >>> name_of("Risk levels"), name_of("By home_ownership")
    ('risk-levels', 'by-home-ownership')
    """
    return "-".join(fold(title).replace("_", " ").replace("-", " ").replace(",", " ").split())


def named(document: Document, names: Iterable[str]) -> list[Section]:
    """The parts with these names. Any piece of a name will do, if no other name has it."""
    parts = outline(document)
    return [section for name in names for section in _matches(parts, str(name))]


def _matches(parts: list[Section], name: str) -> list[Section]:
    wanted = name_of(name)
    if exact := [part for part in parts if name_of(part.title) == wanted]:
        return exact
    partial = [part for part in parts if wanted in name_of(part.title)]
    if len(partial) == 1:
        return partial
    choices = formatting.series((printable(name_of(part.title)) for part in partial or parts), most=len(parts))
    fault = "several sections like" if partial else "no section"
    raise InputError(f"This result has {fault} {quoted(name)}. Choose from {choices}.")
