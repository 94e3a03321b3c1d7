"""The report: one page, with nothing outside it, that opens with the decision and goes on to the evidence."""

from cutline.views.report.page import embedded, render

__all__ = ["embedded", "render"]
