"""Every public name has a docstring, and its examples give what they show."""

import doctest
import inspect

import pytest

import labelscore
from labelscore.analysis import catalog
from tests.support import reference

MODULES = ["labelscore", *(f"labelscore.api.{name}" for name in ("functions", "evaluation"))]
MODULES += ["labelscore.api.analyses", "labelscore.api.finding"]
EXAMPLES = [
    example
    for name in MODULES
    for example in doctest.DocTestFinder().find(
        __import__(name, fromlist=["_"]), globs={"labelscore": labelscore}
    )
    if example.examples
]


def public_functions():
    for name in ("score", "score_answers", "score_spans", "score_tags"):
        yield getattr(labelscore, name)
    for name, member in inspect.getmembers(labelscore.Evaluation, inspect.isfunction):
        if not name.startswith("_"):
            yield member


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_the_example_gives_what_it_shows(example):
    doctest.DebugRunner().run(example)


@pytest.mark.parametrize("function", [*public_functions()], ids=lambda function: function.__name__)
def test_a_public_function_explains_each_parameter_and_has_an_example(function):
    parameters = set(inspect.signature(function).parameters) - {"self"}

    assert ">>> " in function.__doc__
    assert {name for name in parameters if f"{name}: " not in function.__doc__} == set()


def test_every_public_name_can_be_imported_and_is_documented():
    assert [name for name in labelscore.__all__ if not getattr(labelscore, name).__doc__] == []


@pytest.mark.parametrize("name", catalog.names())
def test_every_analysis_has_a_method_that_takes_its_parameters(name):
    method = getattr(labelscore.Evaluation, name.replace("-", "_"))
    taken = inspect.signature(method).parameters

    assert catalog.load(name).parameters.model_fields.keys() - taken.keys() == set()


def test_the_reference_is_current():
    assert reference.PAGE.read_text() == reference.reference(), "Run `make reference`."
