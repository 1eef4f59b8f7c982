"""The reading options as flags."""

import shlex

import pytest
import typer

from psiz.cli.reading import as_flags, reads_judgments


def options_of(flags):
    seen, app = [], typer.Typer()
    app.command()(reads_judgments(lambda source: seen.append(source.options)))
    app(["a.csv", *shlex.split(flags)], standalone_mode=False)
    return seen[0]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("columns", {"weight": [], "references": ["it's", "Word 1", "a,b"]}),
        ("drop", {"block": ["warm up"]}),
        ("decimal", ","),
        ("sheet", "Sheet 1, final"),
        ("index_base", 0),
        ("is_ranked", False),
        ("scale", [1, 7]),
        ("codes", {"q": "left", "-1": None}),
        ("accept", ["off-scale", "same-names"]),
        ("header", False),
    ],
)
def test_advice_typed_as_flags_means_the_same(name, value):
    assert options_of(as_flags(name, value)) == {name: value}
