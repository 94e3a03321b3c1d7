"""Every chart, defined once for `result.plot` and for the page.

To add one, write a function under `@chart` in the module of its subject. It is then `result.plot.<name>`, and a
part of the page can ask for it by that name.
"""

from cutline.views.charts.registry import CHARTS

__all__ = ["CHARTS", "decision", "groups", "probabilities", "ranking"]
