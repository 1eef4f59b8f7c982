"""What every layout shares: details of a trial, labels, several files and the record."""

import inspect
import pickle
import pydoc
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest

import psiz
from psiz.readers import ReadError, ReadWarning
from psiz.readers.options import OPTIONS
from tests.readers.plain import judgments, left_out, read_text

TRIPLETS = "participant,query,left,right,choice\n"


def test_group_session_weight_time_and_flags(tmp_path):
    text = (
        "Subject ID,condition,session,weight,RT,is_catch,practice,query,left,right,choice\n"
        "s10,expert,3,0.5,1.5,0,no,a,b,c,b\ns2,novice,1,1,,1,no,a,b,c,c\ns2,x,1,1,2,0,yes,a,b,z,z\n"
    )
    obs = read_text(tmp_path, text)
    assert (list(obs.agent_labels), list(obs.agent_id)) == (["s2", "s10"], [1, 0])
    assert list(obs.group_labels[obs.group_id]) == ["expert", "novice"]
    assert (list(obs.session_id), list(obs.weight), list(obs.rt_ms)) == (
        [3, 1],
        [0.5, 1],
        [1500, -1],
    )
    assert left_out(obs) == [(3, "check trial"), (4, "practice")] and obs.is_catch[1]
    assert obs.reading.columns["rt_s"] == ["RT"] and obs.n_stimuli == 3
    assert "weighted by the column 'weight'" in obs.reading.summary()
    plain = read_text(tmp_path, text, columns={"group": None, "weight": None, "rt_ms": "RT"})
    assert plain.group_labels is None and (plain.weight == 1).all() and plain.rt_ms[0] == 1.5
    with pytest.raises(ReadError, match=r"line 2, column 'weight': '-0.5'"):
        read_text(tmp_path, text.replace("0.5", "-0.5"))


def test_own_column_names_and_dropped_values(tmp_path):
    text = "Study;;;;;\nwho;part;top;x;y;best\n1;A;a;b;c;c\n1;B;b;a;c;a\n"
    columns = {"agent": "WHO", "query": "top", "references": ["x", "y"], "selected": "best"}
    obs = read_text(tmp_path, text, columns=columns, drop={"part": ["B", "C"]})
    assert judgments(obs) == [("1", "a", ("c",), {"b"})] and left_out(obs) == [(4, "part is B")]
    assert "has 'C' in 'part'" in obs.reading.summary()
    with pytest.raises(ReadError, match=r"'who', 'part', 'top'.*reference_1.*jsPsych.*columns="):
        read_text(tmp_path, text)
    with pytest.raises(ReadError, match="no column 'bset'"):
        read_text(tmp_path, text, columns=columns | {"selected": "bset"})


def test_what_was_left_out_is_said_once(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text(f"{TRIPLETS}{name},x,y,z,y\n{name},x,y,z,\n")
    with pytest.warns(ReadWarning, match=r"2 files: Left out: 2 no response \(line 3 of") as caught:
        obs, _ = psiz.read(tmp_path / "*.csv")
    assert len(caught) == 1 and caught[0].filename == __file__
    assert list(obs.reading.left_out["file"]) == obs.reading.files
    with warnings.catch_warnings(action="error"):
        read_text(tmp_path, TRIPLETS + "p,x,y,z,y\np,x,x,z,x\n", verbose=True)


def test_files_join_by_label(tmp_path):
    (tmp_path / "1.csv").write_text(TRIPLETS + "p,oak,elm,cod,elm\n")
    (tmp_path / "2.csv").write_text(TRIPLETS + "r,oak,elm,cod,\n")
    frame = pd.DataFrame(
        [{"pid": "q", "Center": "ash", "Left": "cod", "Right": "oak", "Answer": "oak"}]
    )
    psiz.read(frame)[0].save(tmp_path / "3.h5")
    obs, catalog = psiz.read(
        [tmp_path / "1.csv", tmp_path / "2.csv", tmp_path / "3.h5"], verbose=False
    )
    assert judgments(obs) == [("p", "oak", ("elm",), {"cod"}), ("q", "ash", ("oak",), {"cod"})]
    assert (catalog.labels, obs.reading.layout) == (
        ["ash", "cod", "elm", "oak"],
        "rank-sheet, hdf5",
    )
    with pytest.raises(ValueError, match="twice"):
        psiz.read([tmp_path / "1.csv"] * 2)
    ratings = pd.DataFrame([{"item1": "a", "item2": "b", "similarity": 1}])
    with pytest.raises(ReadError, match=r"holds rank trials.*holds rate trials"):
        psiz.read([frame, ratings])


def test_one_file_for_each_participant(tmp_path):
    for name in ["ann", "bo"]:
        (tmp_path / name).mkdir()
        (tmp_path / name / "m.csv").write_text(",a,b,c\na,,,\nb,1,,\nc,2,3,\n")
    obs, _ = psiz.read(tmp_path / "*/m.csv", agents_in="files", higher_means="similar")
    assert list(obs.agent_labels[obs.agent_id]) == ["ann/m"] * 3 + ["bo/m"] * 3


@pytest.mark.parametrize(
    "listed",
    [
        "oak\r\nelm, old\r\ncod\r\n",
        "label\noak\nelm, old\ncod",
        "id;label\n2;cod\n0;oak\n1;elm, old\n",
        '["oak", "elm, old", "cod"]',
    ],
)
def test_lists_of_labels(tmp_path, listed):
    (tmp_path / "labels.txt").write_text(listed, newline="")
    obs = read_text(tmp_path, "0 1 2\n", kind="rank", labels=tmp_path / "labels.txt")
    assert judgments(obs) == [(None, "oak", ("elm, old",), {"cod"})]


def test_a_list_orders_the_catalog_and_gives_classes(tmp_path):
    listed = pd.DataFrame({"label": ["z", "y", "x", "unseen"], "class": list("mmnn")})
    (path := tmp_path / "t.csv").write_text(TRIPLETS + "p,x,y,z,y\n")
    obs, catalog = psiz.read(path, labels=listed)
    assert obs.stimulus_set.tolist() == [[2, 1, 0]] and list(catalog.class_id()) == [0, 0, 1, 1]
    with pytest.raises(ReadError, match="column 'right': 'z' is not in labels"):
        psiz.read(path, labels=["x", "y"])


def test_image_labels_are_files_beside_the_table(tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.png").touch()
    (tmp_path / "t.csv").write_text(TRIPLETS + "p,a.png,b.png,c.png,b.png\n")
    _, catalog = psiz.read(tmp_path / "t.csv")
    assert catalog.short_labels == list("abc") and catalog.filepath()[0] == str(tmp_path / "a.png")


def test_an_accent_stored_two_ways_is_one_stimulus(tmp_path):
    obs = read_text(tmp_path, TRIPLETS + "p,a,caf\u00e9,b,cafe\u0301\np,cafe\u0301,a,b,a\n")
    assert list(obs.stimulus_labels) == ["a", "b", "caf\u00e9"]


def test_a_frame_with_numbers_and_gaps():
    frame = pd.DataFrame({"query": [1, 2], "ref1": [2, 3], "ref2": [3, 1], "ref3": [4, np.nan]})
    obs, catalog = psiz.read(frame.assign(choice=[4.0, 1.0]))
    assert catalog.labels == list("1234") and obs.stimulus_set.tolist() == [
        [0, 3, 1, 2],
        [1, 0, 2, -1],
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "triplet"}, "kind must be one of"),
        ({"errors": "ignore"}, "errors must be one of"),
        ({"columns": {"who": "participant"}}, "Each role in columns"),
        ({"columns": ["query"]}, "columns must be a dict"),
        ({"scale": (7, 1)}, "scale must be"),
        ({"kind": "rate"}, "no layout that psiz knows for rate trials"),
        ({"encoding": "klingon"}, "klingon"),
    ],
)
def test_bad_options(tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        read_text(tmp_path, TRIPLETS + "p,x,y,z,y\n", **options)


def test_missing_input(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.csv"):
        psiz.read(tmp_path / "absent.csv")
    with pytest.raises(IsADirectoryError):
        psiz.read(tmp_path)
    with pytest.raises(ReadError, match=r"no trials \(1 no response\)"):
        read_text(tmp_path, TRIPLETS + "p,x,y,z,\n")


@pytest.mark.parametrize("options", [{}, {"agents_in": "rows"}, {"higher_means": "similar"}])
@pytest.mark.parametrize("header", [TRIPLETS, "term,p01,p02\n"])
def test_a_header_alone(tmp_path, header, options):
    with pytest.raises(ReadError, match="no trials"):
        read_text(tmp_path, header, **options)


def test_reading_loads_no_framework():
    code = "import psiz, sys; psiz.datasets.load('simulated-colors'); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"tensorflow", "keras", "pooch"} & set(loaded.stdout.split())


def test_the_signature_and_help_show_every_option():
    parameters = inspect.signature(psiz.read).parameters
    assert list(parameters) == ["source", *OPTIONS, "verbose"]
    assert parameters["errors"].default == "raise"
    assert "higher_means : 'similar' or 'dissimilar'" in pydoc.render_doc(psiz.read)
    with pytest.raises(TypeError, match="higher_mean"):
        psiz.read("a.csv", higher_mean="similar")


def test_errors_carry_their_way_forward_as_data(tmp_path):
    with pytest.raises(psiz.readers.UnknownColumnsError) as caught:
        read_text(tmp_path, "who,top,x,y,best\n1,a,b,c,c\n")
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.columns == ["who", "top", "x", "y", "best"] and "=" not in error.problem
    assert [role.name for role in error.roles["rate"] if role.least] == ["stimuli", "rating"]
    with pytest.raises(psiz.readers.BadRowsError) as caught:
        read_text(tmp_path, text := TRIPLETS + "p,x,y,z,y\np,x,y,z,w\n")
    (answer,) = caught.value.answers
    assert (caught.value.n_bad, caught.value.n_row) == (1, 2)
    assert len(read_text(tmp_path, text, **answer.added_to({}))) == 1
