import numpy as np
import pytest

from psiz._internal import checks


@pytest.mark.parametrize(
    ("value", "limits", "rule"),
    [
        (-1, {}, "0 or more"),
        (np.inf, {}, "0 or more"),
        ("1", {}, "0 or more"),
        (0, {"strict": True}, "above 0"),
        (np.nan, {"high": 1e6}, "from 0 to 1,000,000"),
        (1, {"high": 1, "strict": True}, "between 0 and 1"),
    ],
)
def test_a_number(value, limits, rule):
    assert checks.number("x", np.float32(0.5), **limits) == 0.5
    with pytest.raises(ValueError, match=f"x must be a number {rule}; got"):
        checks.number("x", value, **limits)


def test_a_misspelt_option_gets_a_suggestion():
    with pytest.raises(ValueError, match=r"got 'bayse'\. Did you mean 'bayes'"):
        checks.option("method", "bayse", [None, "map", "bayes"])
    with pytest.raises(ValueError, match=r"got 3\.$"):
        checks.option("method", 3, ["map", "bayes"])
