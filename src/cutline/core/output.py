"""Writing files whole or not at all."""

import os
from collections.abc import Iterable
from pathlib import Path

from cutline.core.errors import InputError
from cutline.core.spelling import quoted

PathLike = str | os.PathLike[str]


def check_targets(targets: Iterable[PathLike | None], inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuse, before any work is done, files that could not be written or would replace something needed."""
    taken = {Path(path): "an input" for path in inputs if path and path != "-"}
    for path in (Path(target) for target in targets if target is not None and target != "-"):
        name = quoted(path, 200)
        if os.path.isdir(path):
            raise InputError(f"Cannot write {name}: it is a folder. Give a file name.")
        if not os.path.isdir(path.parent):
            raise InputError(f"Cannot write {name}: its folder does not exist. Create it first.")
        if not os.access(path if os.path.exists(path) else path.parent, os.W_OK):
            raise InputError(f"Cannot write {name}: permission denied.")
        for other, role in taken.items():
            exist = os.path.exists(path) and os.path.exists(other)
            if os.path.realpath(path) == os.path.realpath(other) or (exist and path.samefile(other)):
                raise InputError(f"Cannot write {name}: it is also {role}. Choose another name.")
        taken[path] = "another output"


def write_whole(target: PathLike, content: str | bytes) -> None:
    """Write beside the target and then swap it in, so that a failure leaves what was there."""
    import shutil

    check_targets([target])
    data = content.encode() if isinstance(content, str) else content
    path = Path(os.path.realpath(target))
    draft = path.with_name(f".cutline-{os.urandom(6).hex()}.part")
    try:
        if os.path.exists(target) and not os.path.isfile(target):  # a device or a pipe cannot be swapped
            Path(target).write_bytes(data)
            return
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(data)
        draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {quoted(target, 200)}: {error.strerror}.") from None
    finally:
        if os.path.exists(draft):
            draft.unlink()
