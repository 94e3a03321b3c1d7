"""The public functions' keywords stay in step with the declarations of the settings."""

import inspect
from dataclasses import fields

import pytest

import cutline as cl
from cutline.cli.options import OPTIONS, keywords_of
from cutline.core.settings import DECLARATIONS, Settings

OWN_KEYWORDS = {
    cl.evaluate: {"holdout"},
    cl.matrix: set(),
    cl.monitor: {"baseline", "option"},
    cl.recalibrate: {"method", "trained_rate"},
}


def test_every_setting_is_a_keyword_of_a_public_function():
    assert {name for function in OWN_KEYWORDS for name in keywords_of(function)} >= set(DECLARATIONS)


@pytest.mark.parametrize("function", OWN_KEYWORDS)
def test_a_keyword_is_a_declared_setting_or_the_function_reads_it_itself(function):
    assert set(keywords_of(function)) - set(DECLARATIONS) == OWN_KEYWORDS[function]
    assert set(keywords_of(function)) <= set(OPTIONS)


@pytest.mark.parametrize("function", OWN_KEYWORDS)
def test_a_keywords_default_is_the_declared_one(function):
    parameters = inspect.signature(function).parameters
    for field in fields(Settings):
        if field.name in parameters:
            assert parameters[field.name].default in (None, False, inspect.Parameter.empty, field.default), field.name


def test_monitor_can_override_no_fixed_setting_and_hides_no_inherited_default():
    parameters = inspect.signature(cl.monitor).parameters
    assert not Settings().inherited("fixed").keys() & parameters.keys()
    assert all(parameters[name].default is None for name in Settings().inherited("default") if name in parameters)
