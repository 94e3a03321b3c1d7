"""What every result can do: be saved, be summarised and, for most, give tables, charts and a page."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from cutline.analyses.base import Analysis
from cutline.core import codec
from cutline.core.errors import InputError
from cutline.core.frozen import FrozenMappings
from cutline.core.output import PathLike, check_ending, write_whole
from cutline.core.parsing import quoted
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
    _opened_from: str | None = field(default=None, compare=False, metadata={"saved": False})
    """The file that `load` read it from."""

    def name_of(self, model: str, *, start: bool = False) -> str:
        """What a sentence calls a model.

        Parameters
        ----------
        model : str
            Its key in the result.
        start : bool, default False
            Whether it starts the sentence. A user's own name never takes a capital.

        Returns
        -------
        str
        """
        return model

    def summary(
        self,
        *,
        detail: bool = False,
        section: str | Sequence[str] = (),
        width: int = 80,
        colour: bool = False,
        flip: bool = False,
    ) -> str:
        """One screen with the conclusion and what bears on it, as `print` shows it.

        Parameters
        ----------
        detail : bool, default False
            Whether to give every figure and finding.
        section : str or sequence of str, optional
            The only parts of that to give, such as `"ranking"` or `"findings"`. An unknown name is refused with a
            list of those that this result has.
        width : int, default 80
            The length of a line, in characters.
        colour : bool, default False
            Whether to use a terminal's colour codes.
        flip : bool, default False
            Whether to add each confusion matrix as seen from the other class's side.

        Returns
        -------
        str

        Examples
        --------
        >>> import cutline as cl
        >>> result = cl.matrix("tp=5,fn=5,fp=10,tn=80")
        >>> "recall" in result.summary(detail=True)
        True
        """
        from cutline.report import summary

        sections = [section] if isinstance(section, str) else list(section or ())
        with self._shown():
            return summary(self, detail=detail, sections=sections, flip=flip, width=width, colour=colour)

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON data.

        Returns
        -------
        dict
            A copy that is free to change, with None in place of NaN and infinity.

        Examples
        --------
        >>> import cutline as cl
        >>> result = cl.matrix("tp=5,fn=5,fp=10,tn=80")
        >>> result.to_dict()["rows"]
        100
        """
        return codec.encode(self)

    def to_json(self, path: PathLike | None = None) -> str:
        """The result as JSON text, which `load` reopens.

        Parameters
        ----------
        path : path, optional
            Where to save it too. The file is written whole or not at all, and never over an input.

        Returns
        -------
        str

        Examples
        --------
        >>> import cutline as cl
        >>> result = cl.matrix("tp=5,fn=5,fp=10,tn=80")
        >>> result.to_json()[:10]
        '{"format":'
        """
        return self._saved(codec.dumps(self), "JSON", path)

    def to_excel(self, path: PathLike, *, title: str | None = None) -> None:
        """Write the result as a workbook: the verdict, a strategy with live formulas, and a sheet for each section.

        Parameters
        ----------
        path : path
            A name that ends in `.xlsx`. The file is written whole or not at all, and never over an input.
        title : str, optional
            What the workbook says that it is about. By default, the name of the data's file.

        Returns
        -------
        None
            The workbook is in the file.
        """
        from cutline.report import workbook

        check_outputs([path], self._sources)
        check_ending(path, "a workbook")
        with self._shown():
            content = workbook(self, title)
        write_whole(path, content)

    @contextmanager
    def _shown(self) -> Iterator[None]:
        """The checks on opening a file cannot foresee every way in which its figures may contradict each other."""
        try:
            yield
        except (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError) as error:
            if self._opened_from is None or isinstance(error, InputError):
                raise
            raise InputError(
                f"{quoted(self._opened_from, 200)} cannot be shown ({error!r:.100}). Unless an argument is at "
                "fault, the file may be damaged. Save it again from the data."
            ) from error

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

    data_name: str | None = field(default=None, compare=False, metadata={"omit_none": True})
    """The name of the file that the rows were read from, without its folder. None for a table in memory."""

    def table(self, name: str, model: str | None = None) -> pl.DataFrame:
        """One table, as a data frame.

        Parameters
        ----------
        name : str
            Such as `"deciles"`, `"strategy"`, `"cutoffs"` or `"roc"`. A monitoring run has `"checks"`, `"stability"`
            and `"findings"` and, once there are outcomes, all the others.
        model : str, optional
            The one model to give. By default, all.

        Returns
        -------
        polars.DataFrame
            An estimate becomes a column with `_low` and `_high` beside it. An undefined figure is null.

        Examples
        --------
        >>> import cutline as cl
        >>> result = cl.matrix("tp=5,fn=5,fp=10,tn=80")
        >>> result.table("policies")["recall"][0]
        0.5
        """
        from cutline.report import table

        with self._shown():
            return table(self, name, model)

    def to_csv(self, name: str, path: PathLike | None = None, model: str | None = None) -> str:
        """One table as CSV text.

        Parameters
        ----------
        name, model
            As in `table`.
        path : path, optional
            Where to save it too. The file is written whole or not at all, and never over an input.

        Returns
        -------
        str

        Examples
        --------
        >>> import cutline as cl
        >>> result = cl.matrix("tp=5,fn=5,fp=10,tn=80")
        >>> result.to_csv("findings").splitlines()[0]
        'code,severity,message,advice,model,bears_on_decision'
        """
        from cutline.render.frames import csv

        return self._saved(csv(self.table(name, model)), "CSV", path)

    def to_html(self, path: PathLike | None = None, *, title: str | None = None) -> str:
        """The report as one page that needs no network.

        Parameters
        ----------
        path : path, optional
            Where to save it too. The file is written whole or not at all, and never over an input.
        title : str, optional
            What its header says that it is about. By default, `data_name`.

        Returns
        -------
        str

        Examples
        --------
        >>> import cutline as cl
        >>> result = cl.matrix("tp=5,fn=5,fp=10,tn=80")
        >>> "Spring book" in result.to_html(title="Spring book")
        True
        """
        from cutline.report import page

        with self._shown():
            text = page(self, title or self.data_name)
        return self._saved(text, "HTML", path)

    @property
    def plot(self) -> Plots:
        """Each chart of the report in Matplotlib, as in `result.plot.profit(ax=None)`."""
        from cutline.report import plots

        return plots(self)

    def _repr_html_(self) -> str:
        from cutline.render.html import embedded
        from cutline.report import page

        with self._shown():
            return embedded(page(self, self.data_name, links=False))
