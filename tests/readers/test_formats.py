"""Workbooks, and the files of MATLAB, R, SPSS, Parquet and PsiZ."""

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import rdata
from scipy.io import savemat

import psiz
from psiz.readers import AmbiguityError, ReadError
from tests.readers.plain import judgments, piles, ratings
from tests.readers.test_matrices import NAMES, SIMILAR, SQUARE, VECTOR, frame, truth

LONG = pd.DataFrame(
    {"participant": ["07", "7"], "item1": ["ash", "café"], "item2": "oak", "similarity": [2.5, 6]}
)
PLAIN = LONG.astype(object).astype({"similarity": float})
WRITERS = {
    "parquet": LONG.to_parquet,
    "sav": lambda path: pyreadstat.write_sav(LONG, path),
    "rds": lambda path: rdata.write_rds(path, PLAIN),
    "rda": lambda path: rdata.write_rda(path, {"d": PLAIN}, compression="xz"),
    "mat": lambda path: savemat(path, {"d": {name: x.to_numpy() for name, x in PLAIN.items()}}),
}


def read(source, **options):
    return psiz.read(source, verbose=False, **options)[0]


@pytest.mark.parametrize("ending", WRITERS)
def test_a_table_in_each_format(tmp_path, ending):
    WRITERS[ending](path := tmp_path / f"trials.{ending}")
    assert ratings(read(path)) == ["07:ash-oak=2.5", "7:café-oak=6"]
    path.write_bytes(path.read_bytes()[:-60])
    with pytest.raises(ReadError, match=f"trials.{ending}"):
        read(path)


def test_matlab_variables(tmp_path):
    names = np.array(NAMES, object)
    savemat(path := tmp_path / "m.mat", {"D": SQUARE, "names": names, "n": 5})
    assert ratings(read(path, **SIMILAR)) == truth()
    savemat(path, {"before": SQUARE, "after": VECTOR + 1, "names": names})
    with pytest.raises(AmbiguityError) as caught:
        read(path, **SIMILAR)
    assert caught.value.values == ("before", "after")
    assert ratings(read(path, sheet="after", **SIMILAR)) == truth(square=SQUARE + 1)
    assert list(read(path, groups_in="sheets", **SIMILAR).group_labels) == ["before", "after"]


def test_a_matlab_file_that_is_hdf5(tmp_path):
    with h5py.File(path := tmp_path / "new.mat", "w", userblock_size=512) as file:
        file["D"] = SQUARE
    path.write_bytes(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\x02IM" + path.read_bytes()[128:])
    with pytest.raises(ReadError, match="-v7"):
        read(path)


def test_meadows_has_the_distances_of_each_person(tmp_path):
    saved = {"rdmutv_ann": VECTOR, "stimuli_ann": NAMES, "stimuli_bo": NAMES[::-1]}
    savemat(path := tmp_path / "m.mat", saved | {"rdmutv_bo": VECTOR})
    assert ratings(obs := read(path)) == truth(who="ann") + truth(NAMES[::-1], who="bo")
    assert obs.higher_means == "dissimilar"


def r_vector(kind, values, **attributes):
    """A vector as R's saveRDS(ascii = TRUE) spells it."""
    code = {"real": 14, "text": 16}[kind] + 512 * bool(attributes) + 256 * ("class" in attributes)
    cells = [f"262153\n{len(x)}\n{x}" if kind == "text" else f"{x:g}" for x in values]
    tags = [f"1026\n1\n262153\n{len(name)}\n{name}\n{value}" for name, value in attributes.items()]
    return "\n".join([str(code), str(len(cells)), *cells, *tags, *["254"] * bool(tags)])


def test_r_distances_and_matrices(tmp_path):
    names = r_vector("text", NAMES)
    distances = r_vector("real", VECTOR, Labels=names, **{"class": r_vector("text", ["dist"])})
    square = r_vector(
        "real", SQUARE.ravel(), dim="13\n2\n5\n5", dimnames=f"19\n2\n{names}\n{names}"
    )
    for saved in [distances, square]:
        (path := tmp_path / "d.rds").write_text(f"A\n2\n262913\n131840\n{saved}\n")
        assert ratings(read(path, **SIMILAR)) == truth()


def test_the_questions_of_an_spss_survey(tmp_path):
    survey = pd.DataFrame({"Q1": [6.0, 7], "Q2": [1.0, 2], "Q3": [2.0, np.nan]})
    questions = [f"How alike are {pair}?" for pair in ["ash and oak", "ash and cod", "oak and cod"]]
    pyreadstat.write_sav(survey, path := tmp_path / "s.sav", column_labels=questions)
    assert ratings(read(path, **SIMILAR))[:3] == ["1:ash-cod=1", "1:ash-oak=6", "1:cod-oak=2"]


def test_merged_cells_hold_for_all_their_rows(tmp_path):
    book = openpyxl.Workbook()
    rows = ["Study,,", "participant,card,pile", "p,a,1", ",b,", ",c,2", "q,a,1", ",b,2", ",c,"]
    for row in rows:
        book.active.append([cell or None for cell in row.split(",")])
    for cells in ["A1:C1", "A3:A5", "A6:A8", "C3:C4", "C7:C8"]:
        book.active.merge_cells(cells)
    book.save(tmp_path / "m.xlsx")
    assert judgments(read(tmp_path / "m.xlsx")) == [
        ("p", piles("ab", "c")),
        ("q", piles("a", "bc")),
    ]


def test_a_worksheet_for_each_person(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "m.xlsx") as book:
        frame().to_excel(book, sheet_name="ann")
        (frame() + 1).to_excel(book, sheet_name="bo")
    with pytest.raises(AmbiguityError) as caught:
        read(path, **SIMILAR)
    obs = read(path, **caught.value.answers[2].added_to(SIMILAR))
    assert ratings(obs) == truth(who="ann") + truth(square=SQUARE + 1, who="bo")


@pytest.mark.parametrize(
    ("saved", "groups"),
    [
        ({"trial_type": "RankObservations", "groups": [[0], [1]]}, [0, 1]),
        (
            {"class_name": "RankObservations", "groups": [[0, 1], [0, 0]], "mask_zero": False},
            [1, 0],
        ),
        ({"class_name": "RankObservations", "groups": [[2, 0], [1, 1]], "mask_zero": True}, [1, 0]),
    ],
)
def test_files_of_later_psiz_versions(tmp_path, saved, groups):
    shown = np.array([[0, 1, 2, 3], [2, 1, 0, -1]])
    with h5py.File(path := tmp_path / "obs.h5", "w") as file:
        file.update(saved | {"stimulus_set": shown + saved.get("mask_zero", 0), "n_select": [2, 1]})
    obs = read(path)
    assert (obs.stimulus_set.tolist(), list(obs.group_id)) == (shown.tolist(), groups)
