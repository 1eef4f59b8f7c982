import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from psiz.export import guard, unguard, write_csv
from psiz.readers.tabular import read_table

TRICKY = st.text("'=+-@ \t\r\n\",;a1é雀", min_size=1, max_size=6)


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_formulas_are_guarded_and_numbers_are_not(tmp_path):
    frame = pd.DataFrame(
        {
            "=label": ["=1+1", "@x", "-a", "雀"],
            "x": [-1.5, np.nan, 0.1, 1e-20],
            "mixed": [-2, "+", None, -0.5],
        }
    )
    write_csv(frame, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert rows_of(tmp_path / "out.csv") == [
        ["'=label", "x", "mixed"],
        ["'=1+1", "-1.5", "-2"],
        ["'@x", "", "'+"],
        ["'-a", "0.1", ""],
        ["雀", "1e-20", "-0.5"],
    ]


@given(st.text() | TRICKY)
def test_unguard_inverts_guard(text):
    assert unguard(guard(text)) == text


@given(st.lists(TRICKY, min_size=1, max_size=6))
@example(["'=1", "'tis", "''", "007", "NA", " a ", "-1", "'-1", "a;=1"])
def test_every_label_comes_back(tmp_path_factory, labels):
    path = tmp_path_factory.mktemp("export") / "out.csv"
    write_csv(pd.DataFrame({"label": labels, "x": np.arange(len(labels)) / 7}), path)
    table = read_table(path, expect=["label", "x"])
    assert list(table.text("label")) == labels
    np.testing.assert_array_equal(table.numbers("x"), np.arange(len(labels)) / 7)


def test_an_index_of_labels_is_written(tmp_path):
    frame = pd.DataFrame(np.float32([[1, 1 / 3], [0.1, 1]]), ["a", "=b"], ["a", "=b"])
    write_csv(frame, tmp_path / "out.csv", digits=3)
    assert rows_of(tmp_path / "out.csv") == [
        ["", "a", "'=b"],
        ["a", "1", "0.333"],
        ["'=b", "0.1", "1"],
    ]
    write_csv(frame.reset_index(drop=True), tmp_path / "out.csv")
    assert rows_of(tmp_path / "out.csv")[2] == ["0.1", "1"]


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (path := tmp_path / "out.csv").write_text("old")
    with pytest.raises(UnicodeEncodeError):
        write_csv(pd.DataFrame({"label": ["\ud800"]}, dtype=object), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
