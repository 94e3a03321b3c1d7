"""Names and numbers as people type them."""

import math
import re
import unicodedata
from collections.abc import Iterable

from cutline.core.errors import InputError

_NUMBER = re.compile(r"([-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+))(?:[eE]([-+]?[0-9]{1,4}))?\s*(%?)")


FORMULA_START = r"^(\s*[=+\-@]|[\t\r])"
"""How a cell of a CSV file starts if a spreadsheet may run it as a formula. An apostrophe before it keeps it text."""


def fold(name: str) -> str:
    """A name without the differences that people do not mean: letter case and stray spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def label_key(text: str) -> str:
    """What two spellings of one label have in common."""
    return {"true": "1", "false": "0"}.get(fold(text), fold(text))


def matching(pattern: str, names: Iterable[str]) -> list[str]:
    """The names that fit a pattern, in which `*` stands for any text.

    >>> matching("SHAP_*", ["shap_age", "age"])
    ['shap_age']
    """
    shape = re.compile(".*".join(map(re.escape, re.split(r"\*+", fold(pattern)))))
    return [name for name in names if shape.fullmatch(fold(name))]


def keyword(name: str) -> str:
    """One of our own names, however it was typed.

    >>> keyword(" Approval-Rate ")
    'approval_rate'
    """
    return re.sub(r"(?<=\w)[ -]+(?=\w)", "_", fold(name))


def printable(text: str) -> str:
    """The text with control characters spelt out, so that a terminal shows them and does not obey them."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or unicodedata.category(c) == "Zs" else ascii(c)[1:-1] for c in text)


def quoted(value: object, most: int = 60) -> str:
    """A user's value as it should stand in a message."""
    text = str(value)
    return "'" + printable(text if len(text) <= most else text[: most - 3] + "...") + "'"


def unknown(what: str, name: object, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among `choices`, suggesting the nearest."""
    import difflib

    known = {fold(choice): choice for choice in choices}
    if len(parts := str(name).split(",")) > 1 and all(fold(part) in known for part in parts):
        return InputError(f"There is no {what} {quoted(name)}. Give each name on its own, repeating the option.")
    nearest = difflib.get_close_matches(fold(str(name))[:200], known, n=1)
    listed = ", ".join(quoted(choice) for choice in list(known.values())[:12])
    hint = f"Did you mean {quoted(known[nearest[0]])}?" if nearest else f"Choose from {listed}"
    if not nearest:
        hint += f" and {len(known) - 12} more." if len(known) > 12 else "."
    return InputError(f"There is no {what} {quoted(name)}. {hint}")


def choice(what: str, name: object, choices: Iterable[str]) -> str:
    """The one of our own `choices` that `name` spells."""
    known = list(choices)
    if keyword(str(name)) not in known:
        raise unknown(what, name, known)
    return keyword(str(name))


def looks_numeric(text: str) -> bool:
    return _NUMBER.fullmatch(text.strip()) is not None


def number(value: object, what: str) -> float:
    """A finite number from a number or its text.

    >>> number("7%", "cutoff"), number(" 0.07", "cutoff")
    (0.07, 0.07)
    """
    found = math.nan
    if isinstance(value, str):
        if match := _NUMBER.fullmatch(value.strip()):
            digits, exponent, percent = match.groups()
            found = float(f"{digits}e{int(exponent or 0) - 2 * len(percent)}")
    elif not isinstance(value, bool):
        try:
            found = float(value)  # type: ignore[arg-type]
        except (TypeError, ValueError, OverflowError):
            found = math.nan
    if not math.isfinite(found):
        raise InputError(f"{what} must be a finite number such as 0.05 or 5%, not {quoted(value)}.")
    return found


def split(text: str) -> list[str]:
    """The items of a list typed with commas or semicolons. Brackets and backticks keep an item whole."""
    items, depth = [""], 0
    for piece in re.findall(r"`[^`]*`|\"[^\"]*\"|.", text, flags=re.DOTALL):
        depth += (piece == "(") - (piece == ")")
        if piece in (",", ";") and depth == 0:
            items.append("")
        else:
            items[-1] += piece
    return [item.strip() for item in items if item.strip()]


def assignments(text: str, what: str, names: Iterable[str]) -> dict[str, str]:
    """The values of `a=1, b=2`, by name."""
    known, found = list(names), {}
    for item in split(text):
        name, equals, value = item.partition("=")
        if not equals or not value.strip():
            raise InputError(
                f"Cannot read {quoted(item)} in the {what}. Write name=value for any of {', '.join(known)}, "
                "with commas between them and a point as the decimal mark."
            )
        key = choice(f"{what} entry", name.strip(), known)
        if key in found:
            raise InputError(f"The {what} gives {key} twice. Keep one.")
        found[key] = value.strip()
    return found
