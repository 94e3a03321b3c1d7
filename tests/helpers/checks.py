"""Comparing results."""

import re

import pytest

from cutline.report import describe, tables_of


def near(expected, tolerance=1e-9):
    if expected is None or isinstance(expected, str):
        return expected
    return pytest.approx(expected, rel=tolerance, abs=tolerance, nan_ok=True)


def ends(estimate):
    return [estimate.low, estimate.high]


def counts(policy):
    return policy.tp, policy.fp, policy.fn, policy.tn


def codes(result):
    return {finding.code for finding in result.findings}


def said(result, code):
    return " ".join(f"{f.message} {f.advice}" for f in result.findings if f.code == code)


def advice(result):
    """The verdict, and the grounds that it had no room for."""
    return " ".join([result.verdict, describe(result, roomy=True).paragraphs().get("Why", "")])


def prose(text):
    """Text without its line breaks."""
    return " ".join(text.split())


def leaves(value, path=""):
    """Nested JSON data as one mapping from paths such as `/models/pd/best/cutoff`."""
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {inner: leaf for key, item in items for inner, leaf in leaves(item, f"{path}/{key}").items()}


def differences(first, second, *, only="", but="^$", tolerance=1e-9):
    """Where two results disagree, among the paths that match `only` and not `but`. The first twelve are enough."""
    only, but = re.compile(only), re.compile(but)
    first, second = leaves(first.to_dict()), leaves(second.to_dict())
    paths = [path for path in first | second if path != "/data_name" and only.search(path) and not but.search(path)]
    assert paths

    def same(a, b):
        numbers = isinstance(a, int | float) and isinstance(b, int | float)
        return abs(a - b) <= tolerance * max(1, abs(a)) if numbers else a == b

    pairs = ((path, first.get(path, "absent"), second.get(path, "absent")) for path in paths)
    return [pair for pair in pairs if not same(*pair[1:])][:12]


def tables_in(result):
    """The names of the tables that a result has."""
    tables = tables_of(type(result))
    return [name for name, table in tables.items() if not getattr(table, "needs", "") or any(table.rows(result))]
