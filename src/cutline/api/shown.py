"""What every result that users hold can do."""

from typing import TYPE_CHECKING, Any, TypeVar

from cutline.api.targets import check_outputs, paths_among
from cutline.core.output import PathLike, check_ending, write_whole
from cutline.results import codec

if TYPE_CHECKING:
    import polars as pl

    from cutline.views.charts.plots import Plots


class Shown:
    _sources: tuple[str, ...] = ()
    """The files and folders that it was computed from, which it is never saved over."""

    def summary(self, *, detail: bool = False, width: int = 80, colour: bool = False) -> str:
        """The conclusion in words and then the main tables or, with `detail`, all of them."""
        raise NotImplementedError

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


class Reported(Shown):
    def table(self, name: str, model: str | None = None) -> "pl.DataFrame":
        raise NotImplementedError

    def to_csv(self, name: str, path: PathLike | None = None, model: str | None = None) -> str:
        """One table as CSV text, also saved at `path` if given."""
        from cutline.views.frames import csv

        return self._saved(csv(self.table(name, model)), "CSV", path)

    def to_html(self: Any, path: PathLike | None = None, *, title: str | None = None) -> str:
        """The report as one offline page, also saved at `path` if given. The `title` stands in its header."""
        from cutline.views.report import render

        return self._saved(render(self, title), "HTML", path)

    @property
    def plot(self: Any) -> "Plots":
        """Each chart of the report in Matplotlib, as in `result.plot.profit(ax=None)`."""
        from cutline.views.charts.plots import Plots

        return Plots(self)

    def _repr_html_(self: Any) -> str:
        from cutline.views.report import embedded

        return embedded(self)


Held = TypeVar("Held", bound=Shown)


def read_from(result: Held, *sources: object) -> Held:
    """The result, knowing the paths among its inputs."""
    vars(result)["_sources"] = paths_among(*sources)
    return result
