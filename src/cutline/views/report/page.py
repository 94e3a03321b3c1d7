"""From a result to the text of the page."""

import base64
import hashlib
import re
from dataclasses import fields
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from cutline.core.settings import Settings
from cutline.core.spelling import printable
from cutline.results.evaluation import Result
from cutline.results.monitoring import MonitorResult
from cutline.views.charts.cast import Cast, shortened
from cutline.views.report import monitoring
from cutline.views.report.blocks import Kit
from cutline.views.report.evidence import evidence
from cutline.views.report.opening import opening
from cutline.views.report.whatif import what_if

_FIRST_FINDINGS, _MOST_FINDINGS = 3, 60


def render(result: Result | MonitorResult, title: str | None = None, *, links: bool = True) -> str:
    kit = Kit(result, Cast.of(result))
    rows: Result | None
    if isinstance(result, Result):
        first, parts, rows = opening(kit, result), [], result
    else:
        first, parts, rows = monitoring.opening(kit, result), [monitoring.stability(kit, result)], result.current
    urgent = [finding for finding in result.findings if finding.severity != "info"]
    shown = min(len(urgent), _FIRST_FINDINGS)
    script = _asset("formulas.js") + _asset("whatif.js")
    headline, standfirst = _split(result.verdict, kit.cast)
    return (
        _environment()
        .get_template("page.html")
        .render(
            result=result,
            subject=title or first.subject,
            headline=headline,
            standfirst=standfirst,
            alarming=result.alarm if isinstance(result, MonitorResult) else not result.feasible,
            opening=first,
            urgent=urgent[:shown],
            more_urgent=len(urgent) - shown,
            findings=result.findings[shown:][:_MOST_FINDINGS],
            what_if=rows and what_if(kit.cast, rows),
            parts=parts + (evidence(kit, rows) if rows else []),
            settings=_stated(result.settings, result.kind),
            links=links,
            style=_asset("page.css"),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )


def embedded(result: Result | MonitorResult) -> str:
    """The page in a frame of its own, so that it shares no style, script or id with a notebook."""
    # In such a frame a link to a part would load the notebook's own address, so there are none.
    return _environment().get_template("frame.html").render(page=render(result, links=False))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["prose"] = _prose
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment


def _asset(name: str) -> Markup:
    return Markup((files(__package__) / "templates" / name).read_text("utf-8"))


def _split(verdict: str, cast: Cast) -> tuple[str, str]:
    """The first sentence and the rest. A full stop inside a name ends no sentence."""
    names = "|".join(re.escape(name) for name in sorted(cast.labels, key=len, reverse=True) if name)
    end = next((found.end() for found in re.finditer(f"{names}|(\\. )", verdict) if found[1]), len(verdict))
    return verdict[:end].strip(), verdict[end:]


def _prose(text: str) -> Markup:
    """Text that may hold names from the data: escaped, with endless words cut, and long ones free to wrap."""
    cut = re.sub(r"\S{80,}", lambda word: shortened(word[0]), printable(text))
    return Markup(re.sub(r"\w{24,}", lambda word: word[0].replace("_", "_<wbr>"), str(escape(cut))))


def _stated(settings: Settings, kind: str) -> dict[str, str]:
    """The settings that differ from the defaults, and those that any figure rests on."""

    def text(value: Any) -> str:
        if isinstance(value, dict):
            return "; ".join(f"{shortened(key)}: {text(item)}" for key, item in value.items() if item is not None)
        if isinstance(value, tuple):
            return ", ".join(map(text, value))
        return "none" if value is None else shortened(str(value), 200)

    default, always = Settings(), ("outcome", "confidence", "seed")
    absent = ("outcome", "score", "cutoff", "seed") if kind == "matrix" else ()
    values = {field.name: getattr(settings, field.name) for field in fields(settings)}
    return {
        name.replace("_", " "): text(vars(value) if name == "follow_up" else value)
        for name, value in values.items()
        if name not in absent and (name in always or value != getattr(default, name))
    }
