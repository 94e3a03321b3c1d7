"""The data sets of SAS, Stata and SPSS, through pyreadstat. Their special missing values come from it as missing."""

import io
import re
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cutline.core.arrays import Floats
from cutline.core.errors import InputError
from cutline.core.parsing import printable, quoted
from cutline.data.addition import Addition
from cutline.data.column import Cells, Coded, Column, Request, Table
from cutline.data.distinct import distinct, label
from cutline.data.formats.encoding import NAME_IT
from cutline.data.names import locate

_DAY = 86_400
_TRANSPORT_RECORD = 80  # bytes
_STATA_END = b"</stata_dta>"
Calendar = Mapping[str, Callable[[Floats], Cells]]
"""From a pattern for a column's display format to the dates that its numbers stand for."""


def _since(origin: str, per_unit: float = 1) -> Callable[[Floats], NDArray[np.datetime64]]:
    """For numbers that count from a day or a month, with so many to one of those."""
    start = np.datetime64(origin)
    step = np.dtype(f"m8[{np.datetime_data(start.dtype)[0]}]")
    return lambda numbers: (start + np.floor(numbers / per_unit).astype(step)).astype("M8[D]")


def _weeks(numbers: Floats) -> NDArray[np.datetime64]:
    """Stata's year always has 52."""
    return _since("1960", 52)(numbers) + (numbers % 52 * 7).astype("m8[D]")


def _quarters(numbers: Floats) -> Coded:
    coded = distinct(Column(numbers))
    names = [None if np.isnan(each) else f"{1960 + int(each) // 4}Q{int(each) % 4 + 1}" for each in coded.values]
    return Coded(names, coded.codes)


# pyreadstat's own conversion knows no monthly or quarterly format, and takes DTDATE's seconds for days.
_SAS: Calendar = {
    "DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|(B|E|IS)8601D[NTXZ]|NLDATM[A-Z]*|EURDFDT": _since(
        "1960-01-01", _DAY
    ),
    "DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|(WEEK|WORD)DAT[EX]|(B|E|IS)8601DA|JULIAN|YEAR"
    "|QTRR?|MONTH|MONNAME|NLDATE[A-Z]*|EURDF(DD|DE|MY|WDX|WKX)": _since("1960-01-01"),
}
_STATA: Calendar = {
    "%-?t?d.*": _since("1960-01-01"),
    "%-?t[cC].*": _since("1960-01-01", 1000 * _DAY),
    "%-?tw.*": _weeks,
    "%-?tm.*": _since("1960-01"),
    "%-?tq.*": _quarters,
    "%-?th.*": _since("1960-01", 1 / 6),
}
_SPSS: Calendar = {"[AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR": _since("1582-10-14", _DAY)}


def _stata_is_whole(file: BinaryIO) -> bool:
    """Only the releases from 13 on have tags."""
    tagged = file.read(1) == b"<"
    file.seek(max(0, file.seek(0, io.SEEK_END) - len(_STATA_END)))
    return not tagged or file.read() == _STATA_END


class DataSet(NamedTuple):
    program: str
    reader: str
    """The name of pyreadstat's function."""
    calendar: Calendar
    is_whole: Callable[[BinaryIO], bool] = lambda file: True
    """For the formats in which pyreadstat overlooks a missing end."""

    def read(self, file: BinaryIO, request: Request) -> Table:
        if not self.is_whole(file):
            raise OSError("its end is missing")
        header = self._parsed(file, request, metadataonly=True)[1].column_names
        found = locate(request.with_ids(header).names, header, "The file")
        if not found:
            return Table(header, {})
        values, about = self._parsed(file, request, usecols=list({header[at] for at in found.values()}))
        columns = {}
        for name, at in found.items():
            cells = self._cells(values[header[at]], header[at], about, _is_worded(name, request))
            if name in request.compared and isinstance(cells, Coded) and cells.categorical:
                raise InputError(
                    f"The column {quoted(name)} is read by its value labels here, so a condition cannot compare it "
                    f"with a code. Write a label in quotes, such as {quoted(cells.values[0])}."
                )
            columns[name] = Column(cells, name)
        return Table(header, columns)

    def extend(self, file: BinaryIO, addition: Addition, copy: BinaryIO) -> None:
        raise InputError(
            f"A column cannot be added to a data set of {self.program} without losing its labels and formats. "
            "Export it as CSV or Parquet, and use that."
        )

    def _parsed(self, file: BinaryIO, request: Request, **how: Any) -> tuple[Mapping[str, list[Any]], Any]:
        try:
            import pyreadstat
        except ImportError:
            raise InputError(
                f"Reading a data set of {self.program} needs pyreadstat: pip install 'cutline[stats]'."
            ) from None
        with ExitStack() as stack:
            file.seek(0)
            if isinstance(file, io.RawIOBase):  # it would be asked for one row at a time
                file = io.BufferedReader(file)
                stack.callback(file.detach)
            how |= {"output_format": "dict", "disable_datetime_conversion": True, "encoding": request.encoding}
            try:
                return getattr(pyreadstat, self.reader)(file, **how)
            except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeDecodeError) as error:
                if isinstance(error, UnicodeDecodeError) or re.search("encoding|character set", str(error)):
                    cause = printable(str(error)[:200])
                    raise InputError(f"The data set's text cannot be read ({cause}). {NAME_IT}") from None
                raise OSError(str(error)) from None

    def _cells(self, values: list[Any], name: str, about: Any, worded: bool) -> Cells:
        stored, labels = about.readstat_variable_types[name], about.variable_value_labels.get(name)
        if stored == "string":
            text = pl.Series(values, dtype=pl.String)
            return _labelled(text, labels) if worded and labels else text
        numbers = np.array(values, np.float32 if stored == "float" else np.float64)
        if not worded:
            return numbers
        shown_as = about.original_variable_types[name] or ""
        for pattern, dates in self.calendar.items():
            if re.fullmatch(f"({pattern})[0-9.]*", shown_as):
                return dates(numbers.astype(np.float64))
        return _labelled(numbers, labels) if labels else numbers


def _is_worded(name: str, request: Request) -> bool:
    """Whether a column is wanted as it is shown, with its dates and value labels, and not as it is stored."""
    return name in request.names and name not in (*request.numbers, *request.coded, *request.ids)


def _labelled(cells: Cells, labels: Mapping[Any, str]) -> Cells:
    """The values as their labels, in the order of their codes; or as they are if most have none, as with an age."""
    coded = distinct(Column(cells))
    present = [value for value in coded.values if label(value) is not None]
    if 2 * sum(value in labels for value in present) <= len(present):
        return cells
    order = sorted(set(present))
    position = {value: at for at, value in enumerate(order)}
    positions = np.array([position.get(value, len(order)) for value in coded.values])
    words = [labels.get(value, value) for value in order]
    return Coded([*words, None], positions[coded.codes], categorical=True, ordered=True)


SAS = DataSet("SAS", "read_sas7bdat", _SAS)
SAS_TRANSPORT = DataSet("SAS", "read_xport", _SAS, lambda file: file.seek(0, io.SEEK_END) % _TRANSPORT_RECORD == 0)
STATA = DataSet("Stata", "read_dta", _STATA, _stata_is_whole)
SPSS = DataSet("SPSS", "read_sav", _SPSS)
