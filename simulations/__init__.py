"""Checks of cutline's intervals and tests against populations whose truth is known."""
