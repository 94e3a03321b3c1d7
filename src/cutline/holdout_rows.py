"""The two sources of an evaluation with a holdout: the rows to choose on, and the rows to confirm on."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from cutline.core.clusters import IdKeys
from cutline.core.condition import ProvenForHoldout
from cutline.core.direction import ROUNDING
from cutline.core.errors import InputError
from cutline.core.overlap import HeldOut, repeated_share, shared_ids
from cutline.core.parsing import label_key, quoted
from cutline.core.rows import Origin, Rows
from cutline.core.settings import Settings
from cutline.core.source import Source
from cutline.data import frames
from cutline.data.header import paths_of
from cutline.data.loading import gather
from cutline.data.roles import Roles
from cutline.data.targets import paths_among
from cutline.sources import source_of

if TYPE_CHECKING:
    from cutline.engines.scan import Scan


@contextmanager
def both_sides(
    data: object, holdout: object, settings: Settings, arrays: Mapping[str, ArrayLike]
) -> Iterator[tuple[Source, HeldOut | None]]:
    """Both are read and checked before anything is chosen."""
    if holdout is None and not settings.holdout_where:
        with source_of(data, settings, arrays) as source:
            yield source, None
        return
    if holdout is not None:
        _check_table(data, holdout, settings, arrays)
    elif not _can_be_read_twice(data):
        data, arrays = gather(paths[0] if (paths := paths_of(data)) else data, Roles(settings), arrays), {}
    ids: list[Mapping[str, IdKeys]] = []

    def note_ids(rows: "Rows | Scan") -> None:
        ids.append(_id_keys(rows, settings))

    with ExitStack() as stack:
        source = stack.enter_context(source_of(data, settings, arrays, inspect=note_ids))
        own = _settings_of_holdout(settings, source.origin, holdout)
        table, columns = (data, arrays) if holdout is None else (holdout, {})
        try:
            held = stack.enter_context(source_of(table, own, columns, inspect=note_ids))
            _check_labels(source.origin, held, own)
            _check_scales(source, held, own)
        except InputError as error:
            named = " Each array stands for a column of that name." if arrays and holdout is not None else ""
            raise InputError(f"In the holdout: {error}{named}") from None
        certain = ids[0] if holdout is None else filter(None, [own.id_column])
        shared = shared_ids(ids[0], ids[1], list(certain))
        yield source, HeldOut(held, own, shared, repeated_share(source, held, settings.score))


def _can_be_read_twice(data: object) -> bool:
    """Unlike standard input, a pipe, or a stream of batches."""
    if len(paths := paths_of(data)) != 1:
        return bool(paths or frames.engine_of(data))
    return paths[0] != "-" and any(test(os.path.expanduser(paths[0])) for test in (os.path.isfile, os.path.isdir))


def _check_table(data: object, holdout: object, settings: Settings, arrays: Mapping[str, ArrayLike]) -> None:
    if settings.holdout_where:
        raise InputError("Give holdout for another table, or holdout_where for rows of this one, but not both.")
    if both := set(paths_among(data)) & set(paths_among(holdout)):
        raise InputError(
            f"{quoted(min(both), 200)} is given both to choose on and as the holdout. To split one table, use "
            "holdout_where (--holdout-where)."
        )
    if arrays and data is not None:
        raise InputError(
            f"An array, such as {quoted(next(iter(arrays)))}, has no values for the rows of the holdout. Make it a "
            "column of both tables, and give its name."
        )


def _settings_of_holdout(settings: Settings, origin: Origin, holdout: object) -> Settings:
    """Only what judging a frozen rule takes, so that the holdout may lack the other columns."""
    own = replace(settings, by=(), inputs=(), reference=(), grade=None, grade_edges=(), assurance=None)
    own = replace(own, contributions=(), reasons={})
    if not (settings.maturity or settings.capacity):
        own = replace(own, date=None, period=None)
    if origin.clusters and origin.clusters.column:
        own = replace(own, id=origin.clusters.column)
    if holdout is None:
        return replace(own, holdout_where=f"not ({settings.holdout_where})")
    workbook = any(os.path.splitext(path)[1].lower().startswith(".xls") for path in paths_of(holdout))
    where = ProvenForHoldout(settings.where) if settings.where else None
    return replace(own, where=where, sheet=settings.sheet if workbook else None)


def _check_labels(origin: Origin, held: Source, settings: Settings) -> None:
    """A lone label that the other rows never had might be the event, spelt otherwise."""
    lone, known = held.origin.other, origin.other
    if lone and known and label_key(lone) != label_key(known) and not held.tally(settings.score[0]).whole.rate:
        raise InputError(
            f"Every outcome is {quoted(lone)}, while the other rows have {quoted(origin.event)} and {quoted(known)}. "
            "Spell the outcomes alike in both."
        )


def _check_scales(source: Source, held: Source, settings: Settings) -> None:
    for model in settings.score:
        tally = held.tally(model)
        if source.tally(model).is_probability and not tally.is_probability:
            below, up_to = tally.at(np.array([0, 1 + ROUNDING]) - tally.direction.offset).passed_weight
            if up_to - below < tally.total("weight") / 2:
                raise InputError(
                    f"Most values of {quoted(model)} lie outside 0 to 1, while on the other rows it is a probability. "
                    "Give it on the same scale in both."
                )


def _id_keys(rows: "Rows | Scan", settings: Settings) -> Mapping[str, IdKeys]:
    if isinstance(rows, Rows):
        return rows.id_keys() if rows.id_keys else {}
    from cutline.engines.ids import id_keys

    return id_keys(rows, settings)
