"""A result as a document, tables and charts, gathered from the presentations of its analyses."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass, replace
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from cutline.analyses.decision.cutoff_table import measure_stops
from cutline.analyses.unmissable import unmissable
from cutline.core.errors import InputError
from cutline.core.finding import FindingKind
from cutline.core.parsing import choice, unknown
from cutline.core.payoff import Payoff
from cutline.core.privacy import APART
from cutline.core.settings import Settings
from cutline.render.frames import frame
from cutline.render.names import shortened
from cutline.render.section import Chart, Curve, Document, Grid, Presentation, Section, Table, needs
from cutline.render.view import View
from cutline.result import Evaluation, MatrixEvaluation, ModelResult, Monitoring
from cutline.result_base import Reported, Saved

if TYPE_CHECKING:
    import polars as pl

    from cutline.render.plots import Plots

_KINDS = (Evaluation, Monitoring)


def presentations(kind: type[Saved]) -> tuple[Presentation, ...]:
    """Those of the analyses that make up a kind of result, in order. They are loaded only when one is shown."""
    modules = (f"cutline.analyses.{analysis.name}.present" for analysis in kind.analyses)
    return tuple(import_module(module).PRESENTATION for module in modules if find_spec(module))


def tables_of(*kinds: type[Saved]) -> dict[str, Table | Curve]:
    """The tables of these kinds of result, or else of any."""
    return {each.name: each for kind in kinds or _KINDS for shown in presentations(kind) for each in shown.tables}


def charts_of(*kinds: type[Saved]) -> dict[str, Chart]:
    return {each.__name__: each for kind in kinds or _KINDS for shown in presentations(kind) for each in shown.charts}


def _subjects(result: Any) -> list[Any]:
    """The result and, for a monitoring run with outcomes, the evaluation of its rows."""
    return [result, result.current] if isinstance(result, Monitoring) and result.current else [result]


def _anonymised(result: Any) -> Any:
    """What may be shown of a result. A file of the first release opens whole, and so holds more."""
    if isinstance(result, Monitoring) and result.current:
        return replace(result, current=result.current._anonymised())
    return result._anonymised() if isinstance(result, Evaluation) else result


def describe(result: Any, *, roomy: bool = False, flip: bool = False, live: bool = True) -> Document:
    """Without `live` there is no what-if, for a medium in which nothing can be changed."""
    result = _anonymised(result)
    view, own = View.of(result, roomy=roomy, flip=flip), presentations(type(result))
    sections: list[Section] = []
    what_if = None
    for subject in _subjects(result):
        seen = replace(view, result=subject)
        for shown in presentations(type(subject)):
            found = [section.worst_first() for describe in shown.sections for section in describe(seen, subject)]
            sections += found if subject is result else map(_without_advice, found)
            what_if = shown.what_if(seen, subject) if shown.what_if and live else what_if
    (opening,) = (shown.opening(view, result) for shown in own if shown.opening)
    verdict_first = sorted(own, key=lambda shown: shown.opening is None)
    remarks = [remark for shown in verdict_first for remark in shown.remarks(view, result)]
    if not isinstance(result, Evaluation | Monitoring):
        return Document(opening, remarks, sections)
    return Document(
        opening,
        remarks,
        sections,
        findings=result.findings,
        unmissable=unmissable(result.findings),
        methods=[*result.methods.values()],
        provenance=_provenance(result),
        what_if=what_if,
    )


def _without_advice(section: Section) -> Section:
    """A monitoring run's summary keeps the grids of its rows, but gives no second verdict."""
    return replace(section, summary=[part for part in section.summary if isinstance(part, Grid)])


def summary(result: Saved, *, detail: bool, sections: Sequence[str], flip: bool, width: int, colour: bool) -> str:
    from cutline.render import terminal

    if detail and sections:
        raise InputError("detail shows every section, so section has no effect. Leave one out.")
    document = describe(result, roomy=True, flip=flip, live=False)
    return terminal.render(document, detail=detail, sections=sections, width=width, colour=colour)


def page(result: Any, title: str | None = None, *, links: bool = True) -> str:
    import_module("cutline.render.backend")
    from cutline.render import html

    return html.render(describe(result), result.settings.score, title, links=links)


def workbook(result: Saved, title: str | None = None) -> bytes:
    import_module("cutline.render.backend")
    from cutline.render.workbook import render

    data_name = result.data_name if isinstance(result, Reported) else None
    return render(describe(result, roomy=True), title or data_name)


def table(result: Any, name: str, model: str | None) -> "pl.DataFrame":
    held = {key: (each, owner) for owner in _subjects(result)[::-1] for key, each in tables_of(type(owner)).items()}
    if model is not None and model not in result.settings.score:
        raise unknown("model", model, result.settings.score)
    return frame(*held[choice("table", name, held)], model)


def plots(result: Any) -> "Plots":
    import_module("cutline.render.backend")
    from cutline.render.plots import Plots

    def view_for(chart: Chart, model: str | None) -> View:
        owners = [subject for subject in _subjects(result) if chart.__name__ in charts_of(type(subject))]
        owner = needs(owners, "outcomes" if isinstance(result, Monitoring) else "a result of the kind monitoring")[0]
        return replace(View.of(result, model), result=_drawable(owner))

    return Plots({name: result._shown()(chart) for name, chart in charts_of().items()}, view_for)


def _drawable(result: Any) -> Any:
    """On the analyst's own axes a small table keeps every cutoff, without which it would have no curves."""
    if not isinstance(result, Evaluation) or min(result.rows, result.clusters or result.rows) >= 10 * APART:
        return result

    def whole(model: ModelResult) -> ModelResult:
        return replace(model, stops=measure_stops(model.tally, np.empty(0), result.settings)) if model.tally else model

    return result._with_models(whole)


def _provenance(result: Evaluation | Monitoring) -> dict[str, str]:
    """The settings that differ from the defaults or that any figure rests on, the fingerprints, and the version."""

    def text(value: Any) -> str:
        if is_dataclass(value) and not isinstance(value, Payoff):
            return text(vars(value))
        if isinstance(value, dict):
            return "; ".join(f"{shortened(key)}: {text(item)}" for key, item in value.items() if item is not None)
        if isinstance(value, tuple):
            return ", ".join(map(text, value)) or "none"
        return "none" if value is None else shortened(str(value), 200)

    default, always = Settings(), ("outcome", "confidence", "seed")
    absent = ("outcome", "score", "cutoff", "seed") if isinstance(result, MatrixEvaluation) else ()
    values = {each.name: getattr(result.settings, each.name) for each in fields(Settings) if each.repr}
    stated = {
        name.replace("_", " "): text(value)
        for name, value in values.items()
        if name not in absent and (name in always or value != getattr(default, name))
    }
    stated["data fingerprint"] = result.fingerprint
    if isinstance(result, Monitoring):
        stated["baseline fingerprint"] = result.baseline_fingerprint
    return stated | {"cutline version": result.version}


def finding_kinds() -> dict[str, FindingKind]:
    """Every kind of finding, by its code."""
    kinds = (*_KINDS, MatrixEvaluation)
    return {each.code: each for kind in kinds for analysis in kind.analyses for each in analysis.findings}
