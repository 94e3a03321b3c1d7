"""What an engine's buckets leave exact."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cutline.analyses.error_bounds.compute import auc_errors, the_unproven
from cutline.render.section import ASSUMED, Presentation, Remark
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation


def _remarks(view: View, result: Evaluation) -> Iterator[Remark]:
    if result.engine and (errors := auc_errors(result)):
        exact = f"counts, money and the best cutoff are exact{the_unproven(result.engine)}"
        yield Remark(ASSUMED, f"Computed on {result.engine.name}: {exact}, and {errors}.")
    elif result.engine:
        yield Remark(ASSUMED, f"Computed on {result.engine.name}, exactly.")


PRESENTATION = Presentation(remarks=_remarks)
