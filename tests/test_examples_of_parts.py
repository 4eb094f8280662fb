"""Runs the examples in the docstrings of the parts that can be used on their own."""

import doctest

import pytest

from gia_dist import density, extremes, features, ratio

PUBLIC = [
    getattr(package, name)
    for package in (density, extremes, features, ratio)
    for name in package.__all__
    if callable(getattr(package, name))
]


@pytest.mark.parametrize("part", PUBLIC, ids=lambda part: part.__name__)
def test_its_example_is_true(part):
    assert "Parameters\n" in part.__doc__
    runner = doctest.DocTestRunner()
    for example in doctest.DocTestFinder(recurse=False).find(part):
        runner.run(example)
    assert runner.tries > 0
    assert runner.failures == 0
