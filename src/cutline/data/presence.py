"""Whether a table has the columns that are needed, and rows in them."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from cutline.core.condition import Proven
from cutline.core.errors import InputError
from cutline.core.parsing import quoted, unknown
from cutline.core.settings import Settings
from cutline.data import faults
from cutline.data.column import Column
from cutline.data.names import locate
from cutline.data.roles import Roles


def require(
    header: Iterable[str], found: Collection[str], names: Iterable[str], cures: Mapping[str, str] | None = None
) -> None:
    """Refuse a table that lacks one of the names. `cures` says what else to do about some of them."""
    for name in names:
        if name in found:
            continue
        if known := [cell.strip() for cell in header if cell.strip()]:
            cause = str(unknown("column", name, known))
        else:
            cause = f"There is no table to take {quoted(name)} from. Pass one, such as {{{quoted(name)}: array}}."
        raise InputError(f"{cause} {cures[name]}" if cures and name in cures else cause)


def require_id(header: Sequence[str], settings: Settings) -> None:
    if (name := settings.id_column) and header:
        cure = 'Set id to the column of borrowers, or to "none" if no two rows share one.'
        require(header, locate([name], header), [name], {name: cure})


def require_tested(header: Sequence[str], found: Collection[str], roles: Roles) -> None:
    """Refuse a table that lacks a column which `where` tests."""
    where = roles.settings.where
    cure = where.cure if isinstance(where, Proven) else "In a condition, text goes in 'quotes'."
    require(header, found, roles["where"], dict.fromkeys(roles["where"], cure))


def check_lengths(columns: Iterable[Column]) -> None:
    first, *others = columns
    for column in others:
        if len(column.cells) != len(first.cells):
            raise InputError(
                f"{quoted(first.name)} has {len(first.cells):,} rows but {quoted(column.name)} has "
                f"{len(column.cells):,}. Give every column one value for each row."
            )
    if not len(first.cells):
        raise faults.no_rows()
