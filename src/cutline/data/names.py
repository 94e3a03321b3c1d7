"""Finding columns by name."""

import re
from collections.abc import Callable, Iterable, Sequence

from cutline.core.errors import InputError
from cutline.core.parsing import fold, quoted

MAX_COLUMNS = 20_000
_HOLDER = (
    "customer|client|borrower|obligor|debtor|counterparty|applicant|member|cardholder|policyholder|household|person"
    "|patient|subject|participant|user|account|card"
)
_NEEDS_SUFFIX = "cust|acct|acc|pat|subj|loan|contract|facility|agreement|policy"
_SUFFIX = "id|identifier|key|ref|no|nr|nbr|num|number|code|hash|token|uuid|guid"
# rowindex is what caret calls the row that a cross-validated prediction is for.
_ID = re.compile(
    rf"id|rowindex|mrn|u?subjid|({_HOLDER})|({_HOLDER}|{_NEEDS_SUFFIX})({_SUFFIX})|id({_HOLDER}|{_NEEDS_SUFFIX})"
)


def locate(
    names: Iterable[str],
    header: Sequence[str],
    where: str = "The table",
    identical: Callable[[list[int]], bool] = lambda positions: False,
) -> dict[str, int]:
    """The position of each name that the header holds: exactly, or else ignoring case and stray spaces.

    Several columns of one name are refused, unless they are `identical`.
    """
    if len(header) > MAX_COLUMNS:
        raise InputError(f"{where} has {len(header):,} columns, and the limit is {MAX_COLUMNS:,}. Keep those you need.")
    folded = [fold(cell) for cell in header]
    found = {}
    for name in names:
        key = fold(name)
        alike = [i for i, cell in enumerate(folded) if cell == key]
        matches = [i for i in alike if header[i].strip() == name.strip()] or alike
        if len(matches) > 1 and not identical(matches):
            raise InputError(
                f"{where} has {len(matches)} columns named {quoted(name)} (columns {matches[0] + 1} and "
                f"{matches[1] + 1}). Rename or remove all but one."
            )
        if matches:
            found[name] = matches[0]
    return found


def plain_ids(header: Sequence[str], taken: Iterable[str] = ()) -> list[str]:
    """The columns that are plainly named as ids, other than those `taken` for another purpose.

    >>> plain_ids(["CustomerID", "card_type", "loan", "Loan no.", "num_accounts", "paid"])
    ['CustomerID', 'Loan no.']
    """
    named = [name for name in header if _ID.fullmatch(re.sub(r"[\W_]", "", name.lower()))]
    spellings = [fold(name) for name in (*named, *taken)]
    return [name for name in named if spellings.count(fold(name)) == 1]
