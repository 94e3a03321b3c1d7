"""What every result that users hold can do."""

from typing import TYPE_CHECKING, Any

from cutline.core.output import PathLike, write_whole
from cutline.results import codec

if TYPE_CHECKING:
    import polars as pl

    from cutline.views.charts.plots import Plots


class Shown:
    def summary(self, *, detail: bool = False, width: int = 80, colour: bool = False) -> str:
        """The conclusion in words and then the main tables or, with `detail`, all of them."""
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON data: no NaN, no infinity."""
        return codec.encode(self)

    def to_json(self, path: PathLike | None = None) -> str:
        """The result as JSON text, also saved at `path` if given. `cutline.load` reopens the file."""
        return saved(codec.dumps(self), path)

    def __repr__(self) -> str:
        return self.summary()


class Reported(Shown):
    def table(self, name: str, model: str | None = None) -> "pl.DataFrame":
        raise NotImplementedError

    def to_csv(self, name: str, path: PathLike | None = None, model: str | None = None) -> str:
        """One table as CSV text, also saved at `path` if given."""
        from cutline.views.frames import csv

        return saved(csv(self.table(name, model)), path)

    def to_html(self: Any, path: PathLike | None = None, *, title: str | None = None) -> str:
        """The report as one offline page, also saved at `path` if given. The `title` stands in its header."""
        from cutline.views.report import render

        return saved(render(self, title), path)

    @property
    def plot(self: Any) -> "Plots":
        """Each chart of the report in Matplotlib, as in `result.plot.profit(ax=None)`."""
        from cutline.views.charts.plots import Plots

        return Plots(self)

    def _repr_html_(self: Any) -> str:
        from cutline.views.report import embedded

        return embedded(self)


def saved(text: str, path: PathLike | None) -> str:
    if path is not None:
        write_whole(path, text)
    return text
