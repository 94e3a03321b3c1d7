"""What every result can do: be saved, be summarised and, for most, give tables, charts and a page."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from cutline.analyses.base import Analysis
from cutline.core import codec
from cutline.core.frozen import FrozenMappings
from cutline.core.output import PathLike, check_ending, write_whole
from cutline.core.version import FORMAT, __version__
from cutline.data.targets import check_outputs

if TYPE_CHECKING:
    import polars as pl

    from cutline.render.plots import Plots


@dataclass(frozen=True, kw_only=True, repr=False)
class Saved(FrozenMappings):
    """The base of every result, with the keys that every saved file starts with."""

    analyses: ClassVar[tuple[Analysis, ...]]
    """Those that make it up, in the order in which they are shown."""

    format: int = FORMAT
    kind: str
    version: str = __version__
    _sources: tuple[str, ...] = field(default=(), compare=False, metadata={"saved": False})
    """The files and folders that it was computed from, which it is never saved over."""

    def name_of(self, model: str, *, start: bool = False) -> str:
        """What a sentence calls a model, at its `start` or within it. A user's own name never takes a capital."""
        return model

    def summary(self, *, detail: bool = False, width: int = 80, colour: bool = False, flip: bool = False) -> str:
        """The conclusion in words and then the main tables or, with `detail`, all of them.

        `flip` adds each confusion matrix as seen from the other class's side.
        """
        from cutline.report import summary

        return summary(self, detail=detail, flip=flip, width=width, colour=colour)

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON data: no NaN, no infinity."""
        return codec.encode(self)

    def to_json(self, path: PathLike | None = None) -> str:
        """The result as JSON text, also saved at `path` if given. `cutline.load` reopens the file."""
        return self._saved(codec.dumps(self), "JSON", path)

    def _saved(self, text: str, kind: str, path: PathLike | None) -> str:
        if path is not None:
            check_outputs([path], self._sources)
            check_ending(path, kind)
            write_whole(path, text)
        return text

    def __repr__(self) -> str:
        return self.summary()


@dataclass(frozen=True, kw_only=True, repr=False)
class Reported(Saved):
    """The base of the results that have tables, charts and a page."""

    def table(self, name: str, model: str | None = None) -> pl.DataFrame:
        """A table such as `"deciles"`, `"strategy"`, `"cutoffs"` or `"roc"`, for one model or for all.

        A monitoring run has `"checks"`, `"stability"` and `"findings"` and, once there are outcomes, all the others.
        """
        from cutline.report import table

        return table(self, name, model)

    def to_csv(self, name: str, path: PathLike | None = None, model: str | None = None) -> str:
        """One table as CSV text, also saved at `path` if given."""
        from cutline.render.frames import csv

        return self._saved(csv(self.table(name, model)), "CSV", path)

    def to_html(self, path: PathLike | None = None, *, title: str | None = None) -> str:
        """The report as one offline page, also saved at `path` if given. The `title` stands in its header."""
        from cutline.report import page

        return self._saved(page(self, title), "HTML", path)

    @property
    def plot(self) -> Plots:
        """Each chart of the report in Matplotlib, as in `result.plot.profit(ax=None)`."""
        from cutline.report import plots

        return plots(self)

    def _repr_html_(self) -> str:
        from cutline.render.html import embedded
        from cutline.report import page

        return embedded(page(self, links=False))
