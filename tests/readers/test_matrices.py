"""Matrices with numeric labels, as programs print them, and as condensed vectors."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import psiz
from tests.readers.plain import answered, asked, ratings, read_text

NAMES = ["ash", "box", "elm", "fir", "oak"]
VECTOR = np.array([5, 12, 3, 1, 2, 4, 6, 7, 8, 9.5])
SQUARE = squareform(VECTOR)
LOWER = np.tri(5, k=-1, dtype=bool)
SIMILAR = {"higher_means": "similar"}


def truth(names=NAMES, square=SQUARE, who=""):
    pairs = zip(*np.triu_indices(len(names), 1), strict=True)
    return sorted(
        f"{who}:{'-'.join(sorted([names[i], names[j]]))}={square[i, j]:g}" for i, j in pairs
    )


def frame(names=NAMES, square=SQUARE):
    return pd.DataFrame(square, names, names)


@pytest.mark.parametrize(
    "names", [["434.0", "445.0", "465.0", "472.0", "490.0"], ["007", "012", "003", "040", "005"]]
)
@pytest.mark.parametrize("kept", [np.ones((5, 5), bool), LOWER, LOWER | LOWER.T])
@pytest.mark.parametrize("title", ["", "Mean ratings\n"])
def test_numbers_as_labels(tmp_path, names, kept, title):
    text = title + frame(names).where(kept).to_csv(sep=";", decimal=",")
    assert ratings(read_text(tmp_path, text, **SIMILAR)) == truth(names)


def test_a_frame_labelled_by_numbers():
    obs, _ = psiz.read(frame([434, 445, 465, 472, 490]), **SIMILAR)
    assert ratings(obs) == truth(["434", "445", "465", "472", "490"])


def test_labels_that_r_made_into_names(tmp_path):
    text = frame([1, 2, 3, 4, 5]).add_prefix("X").to_csv()
    assert ratings(read_text(tmp_path, text, **SIMILAR)) == truth(list("12345"))


def test_labels_around_a_corner_of_zero_are_a_question(tmp_path):
    labels = [434, 445, 465, 472, 490]
    array = np.block([[0, np.array(labels)], [np.array(labels)[:, None], SQUARE]])
    text = pd.DataFrame(array).to_csv(header=False, index=False, float_format="%g")
    assert asked(tmp_path, text, **SIMILAR).option == "header"
    assert ratings(answered(tmp_path, text, **SIMILAR)) == truth([*map(str, labels)])
    assert len(answered(tmp_path, text, 1, **SIMILAR, accept="off-scale")) == 15
    assert len(psiz.read(array, header=True, **SIMILAR)[0]) == 10


@pytest.mark.parametrize("n", [4, 6, 20])
@pytest.mark.parametrize("diagonal", [0, np.nan])
def test_distances_along_a_line_are_no_labels(n, diagonal):
    square = squareform(pdist(np.random.default_rng(n).random(n).cumsum()[:, None]))
    np.fill_diagonal(square, diagonal)
    assert len(psiz.read(square, **SIMILAR)[0]) == n * (n - 1) // 2


PRINTED = {
    "pandas": frame().to_string(),
    "pandas, wrapped": frame().to_string(line_width=22),
    "pandas, a triangle": frame().where(LOWER).to_string(),
    "R's dist": frame().where(LOWER).iloc[1:, :-1].to_string(na_rep=""),
    "after the command": "> print(d)\n" + frame().to_string(),
    "not aligned": "    " + frame().to_csv(sep=" ").lstrip(),
    "row names only": frame().to_csv(sep=" ", header=False),
    "row names and a triangle": "ash 0\nbox 5 0\nelm 12 2 0\nfir 3 4 7 0\noak 1 6 8 9.5 0\n",
    "row names and no diagonal": "ash\nbox 5\nelm 12 2\nfir 3 4 7\noak 1 6 8 9.5\n",
    "after their number": "5\n" + frame().to_csv(sep=" ", header=False),
    "row names and blanks": frame().where(LOWER).to_csv(header=False),
}


@pytest.mark.parametrize("form", PRINTED)
def test_printed_matrices(tmp_path, form):
    assert ratings(read_text(tmp_path, PRINTED[form], **SIMILAR)) == truth()


def test_row_names_before_ratings_that_repeat(tmp_path):
    square = squareform([5, 5, 3, 1, 2, 4, 6, 7, 8, 9])
    text = frame(square=square).to_csv(sep=" ", header=False)
    assert ratings(read_text(tmp_path, text, **SIMILAR)) == truth(square=square)


def test_printed_labels_with_spaces_or_none(tmp_path):
    names = ["red ash", "box", "wych elm", "fir", "oak"]
    assert ratings(read_text(tmp_path, frame(names).to_string(), **SIMILAR)) == truth(names)
    unnamed = pd.DataFrame(SQUARE, [f"[{n},]" for n in "12345"], [f"[,{n}]" for n in "12345"])
    assert ratings(read_text(tmp_path, unnamed.to_string(), **SIMILAR)) == truth(list("12345"))
    assert ratings(read_text(tmp_path, pd.DataFrame(SQUARE).to_string(), **SIMILAR)) == truth(
        list("01234")
    )


@pytest.mark.parametrize("width", [None, 60])
def test_a_long_printout_without_labels(tmp_path, width):
    square = squareform(np.random.default_rng(0).integers(1, 99, 105 * 52) / 10)
    table, expected = pd.DataFrame(square), truth([*map(str, range(105))], square)
    for text in [table.to_string(line_width=width), table.to_csv(sep=" ").lstrip()]:
        assert ratings(read_text(tmp_path, text, **SIMILAR)) == expected


def test_a_header_that_is_shifted(tmp_path):
    text = frame().to_csv().replace(",ash,box,elm,fir,oak", "ash,box,elm,fir,oak,notes on it")
    assert "do not seem to stand over" in asked(tmp_path, text, **SIMILAR).problem


def test_a_printout_with_parts_left_out(tmp_path):
    assert "left out" in asked(tmp_path, frame().to_string(max_rows=4), **SIMILAR).problem


@pytest.mark.parametrize("filler", [0, 99])
def test_a_triangle_that_is_mostly_filler(tmp_path, filler):
    square = np.where(LOWER, SQUARE, filler)
    square[0, 3] = 3
    assert ratings(answered(tmp_path, frame(square=square).to_csv(), **SIMILAR)) == truth()


def test_matrices_one_below_the_other(tmp_path):
    both = {"1": frame(), "2": frame() + 1}
    expected = truth(who="1") + truth(square=SQUARE + 1, who="2")
    titled = "\n".join(f"Person {who}\n{each.to_csv()}" for who, each in both.items())
    for text in [titled, pd.concat(both, names=["subject", "item"]).to_csv()]:
        assert ratings(read_text(tmp_path, text, **SIMILAR)) == expected


def test_condensed_vectors(tmp_path):
    np.save(tmp_path / "d.npy", VECTOR)
    np.savetxt(tmp_path / "column.txt", VECTOR)
    np.savetxt(tmp_path / "row.csv", VECTOR[None], delimiter=",")
    for source in [VECTOR, *(tmp_path / name for name in ["d.npy", "column.txt", "row.csv"])]:
        obs, _ = psiz.read(source, labels=NAMES, verbose=False, **SIMILAR)
        assert ratings(obs) == truth() and "order 1-2, 1-3" in obs.reading.summary()
    with pytest.raises(ValueError, match="pairs of 5 stimuli, but labels has 4"):
        psiz.read(VECTOR, labels=NAMES[:4], **SIMILAR)
    with pytest.raises(ValueError, match="9 "):
        psiz.read(VECTOR[:9], **SIMILAR)


def test_a_condensed_vector_or_a_matrix_for_each_person():
    both = np.array([VECTOR, VECTOR + 1])
    expected = truth(who="1") + truth(square=SQUARE + 1, who="2")
    stack = np.array([SQUARE, SQUARE + 1])
    for array, where in [
        (both, "rows"),
        (both.T, "columns"),
        (stack, "sheets"),
        (stack.T, "sheets"),
    ]:
        obs, _ = psiz.read(array, labels=NAMES, agents_in=where, verbose=False, **SIMILAR)
        assert ratings(obs) == expected
