"""Reopening a saved result."""

import json
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, overload

from cutline import soundness
from cutline.core.codec import decode
from cutline.core.errors import InputError
from cutline.core.output import PathLike
from cutline.core.parsing import quoted
from cutline.core.version import FORMAT
from cutline.older_files import completed
from cutline.recalibration import Recalibration
from cutline.result import Evaluation, MatrixEvaluation, Monitoring

MAX_BYTES = 1 << 30
T = TypeVar("T")
_KINDS: dict[str, type[Any]] = {
    "evaluation": Evaluation,
    "matrix": MatrixEvaluation,
    "monitoring": Monitoring,
    "recalibration": Recalibration,
}


def read(path: PathLike, kinds: Mapping[str, type[T]]) -> T:
    """The record in a saved file, as the type that `kinds` gives for its kind."""
    name = quoted(path, 200)
    try:
        file = Path(os.path.expanduser(path))
        saved = json.loads(file.read_bytes()) if file.stat().st_size <= MAX_BYTES else None
    except OSError as error:
        raise InputError(f"Cannot open {name}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is damaged or is not JSON ({error}). Save it again with --json.") from None
    if not isinstance(saved, dict) or type(saved.get("format")) is not int or saved["format"] < 1:
        raise InputError(f"{name} was not saved by cutline: it has no format number, or is over 1 GiB.")
    if saved["format"] > FORMAT:
        raise InputError(f"{name} has format {saved['format']}, newer than this cutline's {FORMAT}. Upgrade cutline.")
    if str(saved.get("kind")) not in kinds:
        raise InputError(f"{name} is of the kind {quoted(saved.get('kind'))}; this needs {' or '.join(kinds)}.")
    try:
        record = decode(kinds[saved["kind"]], saved, "the file")
        soundness.check(record)
        return replace(completed(record), _opened_from=os.fspath(path))
    except InputError as error:
        raise InputError(f"{name} is damaged: {error} Save it again from the data.") from None


@overload
def load(path: PathLike) -> Evaluation | Monitoring | Recalibration: ...
@overload
def load(path: PathLike, kind: type[T]) -> T: ...
def load(path: PathLike, kind: type[Any] | None = None) -> Any:
    """Reopen a result that `to_json` or `--json` saved.

    Parameters
    ----------
    path : path
        The file, from this release or an earlier one.
    kind : {Evaluation, Monitoring, Recalibration}, optional
        The class that the result must have, which a type checker then knows too. By default any will do.

    Returns
    -------
    Evaluation, Monitoring or Recalibration
        Equal to the one that was saved. Its curves have up to 1,000 cutoffs.

    Raises
    ------
    InputError
        If the file cannot be opened, is damaged, has a newer format or holds another kind.

    Examples
    --------
    >>> import tempfile
    >>> import cutline as cl
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     text = cl.matrix("tp=5,fn=5,fp=10,tn=80").to_json(f"{folder}/result.json")
    ...     cl.load(f"{folder}/result.json", cl.Evaluation).rows
    100
    """
    wanted = {
        name: held
        for name, held in _KINDS.items()
        if kind is None or (isinstance(kind, type) and issubclass(held, kind))
    }
    if not wanted:
        raise InputError(f"kind must be cl.Evaluation, cl.Monitoring or cl.Recalibration, not {quoted(kind)}.")
    return read(path, wanted)
