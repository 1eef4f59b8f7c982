"""Numbers such as 1.200 and 1,200 get their right value, or a question."""

import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from psiz.readers.errors import AmbiguityError
from psiz.readers.tabular import read_table
from tests.readers.plain import read_text


def read_x(folder, separator, x, other=None, **options):
    text = io.StringIO()
    rows = zip(["x", *x], ["y", *(other or ["a"] * len(x))], strict=True)
    csv.writer(text, delimiter=separator).writerows(rows)
    (folder / "t.csv").write_text(text.getvalue(), newline="")
    return list(read_table(folder / "t.csv", **options).numbers("x"))


@pytest.mark.parametrize(
    ("separator", "x", "other", "values"),
    [
        (";", ["1.200", "0,5"], None, [1200, 0.5]),
        (";", ["1.200", "2.000.000"], None, [1200, 2e6]),
        (";", ["1,200", "0.5"], None, [1200, 0.5]),
        (";", ["950", "1.200"], ["0,5", "2"], [950, 1200]),
        (";", ["950", "1,200"], ["0.5", "2"], [950, 1200]),
        (";", ["3,100", "1,200"], ["0,5", "2"], [3.1, 1.2]),
        (",", ["3.100", "1.200"], ["0,5", "2"], [3100, 1200]),
        (",", ["3.100", "1.200"], None, [3.1, 1.2]),
        (",", ["2", "1.125"], None, [2, 1.125]),
        (",", ["950", "1.200", "0.5"], None, [950, 1.2, 0.5]),
        ("\t", ["512.345", "88.100"], ["1023.500", "NA"], [512.345, 88.1]),
    ],
)
def test_what_the_file_settles(tmp_path, separator, x, other, values):
    assert read_x(tmp_path, separator, x, other) == values


@pytest.mark.parametrize(
    ("separator", "x"),
    [
        *[(separator, ["950", f"1{mark}234"]) for separator in ",;\t" for mark in ".,"],
        *[(separator, [f"3{mark}100", f"1{mark}200"]) for separator in ";\t" for mark in ".,"],
        (",", ["5", "1.200"]),
        (",", ["0.5", "1.200", "0,5"]),
        (",", [*map(str, range(1, 1000)), "1.000"]),
    ],
)
def test_what_it_does_not(tmp_path, separator, x):
    with pytest.raises(AmbiguityError, match=r"line \d+, column 'x'.*thousands.*decimal="):
        read_x(tmp_path, separator, x)


def test_numbers_stored_as_numbers_are_never_in_doubt(tmp_path):
    book = openpyxl.Workbook()
    for row in [["x", "y"], [950, "0,5"], [1.234, 1.234]]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    frame = pd.DataFrame({"x": [950, 1.234], "y": ["0,5", 1.234]}, dtype=object)
    for table in [read_table(tmp_path / "t.xlsx"), read_table(frame)]:
        assert [list(table.numbers(name)) for name in "xy"] == [[950, 1.234], [0.5, 1.234]]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    ("name", "cells", "ms"),
    [
        ("rt_ms", ["950", "1.200"], [950, 1200]),
        ("rt_ms", ["2,500", "1,200"], [2500, 1200]),
        ("rt_ms", ["812.500", "640.250"], [812.5, 640.25]),
        ("rt_s", ["2.500", "1.200"], [2500, 1200]),
        ("rt", ["2.500", "1.200"], [2500, 1200]),
        ("rt", ["950", "1,200"], [950, 1200]),
    ],
)
def test_response_times_are_told_by_their_size(tmp_path, separator, name, cells, ms):
    frame = pd.DataFrame({"word1": "a", "word2": "b", "similarity": 3, name: cells})
    assert list(read_text(tmp_path, frame.to_csv(sep=separator, index=False)).rt_ms) == ms


@settings(max_examples=150)
@given(
    st.lists(st.integers(0, 4_000) | st.integers(-(10**7), 10**7), min_size=1, max_size=6),
    st.integers(0, 4),
    st.booleans(),
    st.sampled_from([(",", "."), (";", "."), (";", ","), ("\t", "."), ("\t", ",")]),
)
def test_no_locale_is_misread(tmp_path_factory, whole, digits, is_grouped, locale):
    separator, decimal = locale
    values = np.array(whole) / 10**digits
    marks = str.maketrans(".,", ".," if decimal == "." else ",.")
    x = [format(value, f"{',' * is_grouped}.{digits}f").translate(marks) for value in values]
    folder = tmp_path_factory.getbasetemp()
    assert read_x(folder, separator, x, decimal=decimal) == list(values)
    try:
        found = read_x(folder, separator, x)
    except AmbiguityError:
        assert digits in (0, 3)
    else:
        assert found == list(values)
