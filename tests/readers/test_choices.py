"""Rank and odd-one-out sheets."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import psiz
from psiz.export import write_csv
from psiz.readers import AmbiguityError, ReadError
from tests.readers.plain import judgments, left_out, picks, read_text

HEAD = "query,ref1,ref2,ref3,choice1,choice2\n"
LABELS = ["007", "7", "1.0", "NA", "=1+1", "'tis", "a,b", "雀", "0", "1", "left", "image2", " x"]


@given(st.data())
def test_a_filled_in_rank_sheet_gives_back_what_was_shown(tmp_path_factory, data):
    screens = data.draw(st.lists(st.permutations(LABELS), min_size=4, max_size=12))
    rows, truth = [], []
    for trial, screen in enumerate([LABELS[3:], *screens]):
        query, *references = screen[: data.draw(st.integers(3, 9))]
        n_select = data.draw(st.integers(1, min(3, len(references) - 1)))
        chosen = data.draw(st.permutations(references))[:n_select]
        row = {"participant": ["07", "7"][trial % 2], "trial": trial, "query": query}
        row |= {f"reference_{n}": label for n, label in enumerate(references, 1)}
        rows.append(
            row | {"n_select": n_select} | {f"choice_{n}": c for n, c in enumerate(chosen, 1)}
        )
        truth.append(
            (row["participant"], query, tuple(chosen), frozenset(references) - set(chosen))
        )
    write_csv(pd.DataFrame(rows), path := tmp_path_factory.mktemp("sheet") / "trials.csv")
    obs, catalog = psiz.read(path)
    assert judgments(obs) == truth
    for row, stimuli, places in zip(rows, obs.stimulus_set, obs.position, strict=True):
        for stimulus, place in zip(stimuli[1:], places[1:], strict=True):
            assert stimulus < 0 or row[f"reference_{place + 1}"] == catalog.labels[stimulus]
    assert (obs.position[:, 0] == -1).all()


def test_a_filled_in_odd_one_out_sheet(tmp_path):
    text = "participant,trial,stimulus_1,stimulus_2,stimulus_3,stimulus_4,odd\n"
    obs = read_text(tmp_path, text + "p,1,a,b,c,d,b\np,2,c,a,b,,c\np,3,a,a,b,,b\np,4,a,b,c,,\n")
    assert judgments(obs) == [("p", "b", set("acd")), ("p", "c", set("ab"))]
    assert obs.position.tolist() == [[0, 2, 3, 1], [1, 2, 0, -1], [0, 1, 2, -1]]
    assert left_out(obs) == [(4, "check trial"), (5, "no response")]
    assert "Left out: 1 no response (line 5). 1 catch trial (line 4) will" in repr(obs.reading)


@pytest.mark.parametrize(
    "answers", [("y", "z"), ("Right", "LEFT"), ("1", "0"), ("2", "1"), ("B", "A"), ("2.0", "1.0")]
)
def test_an_answer_may_be_a_label_a_side_or_a_position(tmp_path, answers):
    obs = read_text(
        tmp_path, "Target,Option1,Option2,response\nw,x,y,{}\nx,z,w,{}\n".format(*answers)
    )
    assert picks(obs) == [("w", "y"), ("x", "z")]


@pytest.mark.parametrize(
    ("text", "given", "option", "values"),
    [
        ("query,ref1,ref2,choice\nw,x,y,1\n", {}, "answers", ("from0", "from1")),
        ("query,ref1,ref2,choice\n0,2,1,1\n3,1,2,2\n", {}, "answers", ("label", "from1")),
        ("0 1 2\n3 1 2\n", {}, "kind", ("rank", "oddoneout", "rate")),
        ("0 1 2\n3 1 2\n", {"kind": "oddoneout"}, "odd_column", (1, 2, 3)),
        ("0,1,2,1\n3,1,2,0\n", {"kind": "rank"}, "responses", ("boolean", "count")),
        ("0,1,2,3,4\n", {"kind": "rank"}, "n_select", (1, 2, 3)),
        ("1 2 3\n", {"kind": "rank", "labels": list("abcde")}, "index_base", (0, 1)),
        ("item1,item2,item3,choice\nx,y,z,x\n", {}, "kind", ("oddoneout",)),
    ],
)
def test_an_ambiguity_carries_the_option_that_settles_it(tmp_path, text, given, option, values):
    with pytest.raises(AmbiguityError, match=f"{option}=") as caught:
        read_text(tmp_path, text, **given)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.option, error.values) == (option, values)
    assert len(read_text(tmp_path, text, **given, **{option: values[0]}))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a,b,c,d,e,", "column 'choice1': 'e' is not one of"),
        ("a,b,c,d,a,", "column 'choice1': 'a' is not one of"),
        ("a,b,c,b,c,", "column 'ref3': 'b' is already a reference"),
        ("a,b,c,d,b,b", "column 'choice2': 'b' was already chosen"),
        ("a,b,c,d,,b", "column 'choice1': a blank is no choice"),
        (",b,c,d,b,", "column 'query': a blank"),
        ("a,b,,,b,", "column 'ref2': a blank"),
        ("a,b,c", "column 'ref3': the row stops"),
        ("a,b,c,d,b,c,d", "more cells than the header"),
    ],
)
def test_impossible_rows(tmp_path, row, message):
    text = f"{HEAD}a,b,c,d,b,c\n{row}\nb,c,d,,d,\n"
    with pytest.raises(ReadError, match=f"trials.csv, line 3.*{message}"):
        read_text(tmp_path, text)
    obs = read_text(tmp_path, text, errors="skip")
    assert picks(obs) == [("a", "b", "c"), ("b", "d")]
    assert left_out(obs) == [(3, "impossible")] and message in obs.reading.left_out["detail"][0]
    assert list(obs.stimulus_labels) == list("abcd")


@pytest.mark.parametrize(
    "rows",
    [
        "1,2,3,4,2,3\n2,3,4,NA,4,NA\n3,1,2,NA,1,NA\n4,1,2,NA,2,NA\n",
        "1,2,3,4,2,3\n2,3,4,NA,4,NA\n3,1,2,NA,1,NA\n4,1,2,NA,2,NA\n".replace("NA", "-1"),
        "1,2,3,4.0,2,3.0\n2,3,4,,4,\n3,1,2,,1,\n4,1,2,,2,\n",
        "1,2,3,4,2,3\n2,3,4,,4\n3,1,2,,1\n4,1,2,,2",
    ],
    ids=["R", "minus one", "pandas floats", "trailing blanks left off"],
)
def test_how_programs_pad_smaller_trials(tmp_path, rows):
    obs = read_text(tmp_path, HEAD + rows)
    assert picks(obs) == [("1", "2", "3"), ("2", "4"), ("3", "1"), ("4", "2")]
    assert (list(obs.n_reference), list(obs.stimulus_labels)) == ([3, 2, 2, 2], list("1234"))


def test_na_in_the_last_place_is_padding_only_where_a_stimulus_would_have_moved(tmp_path):
    obs = read_text(tmp_path, HEAD + "a,b,c,d,b,c\n" * 30 + "b,c,d,NA,d,NA\n")
    assert (picks(obs)[-1], obs.n_reference[-1]) == (("b", "d"), 2)
    assert picks(read_text(tmp_path, HEAD + "007,7,1.0,NA,NA,7\n")) == [("007", "NA", "7")]


def test_a_full_ranking_and_unranked_choices(tmp_path):
    obs = read_text(tmp_path, HEAD + "a,b,c,,c,b\na,b,c,d,d,b\n", is_ranked=False)
    assert picks(obs) == [("a", "c"), ("a", "d", "b")] and not obs.is_ranked.any()


def test_columns_in_the_order_of_choice_have_no_screen_position(tmp_path):
    obs = read_text(tmp_path, "head,loser,winner\na,b,c\n")
    assert picks(obs) == [("a", "c")] and obs.position is None


def test_bare_ids(tmp_path):
    assert picks(read_text(tmp_path, "1 2 3\n", kind="rank", labels=list("abc"))) == [("a", "b")]
    assert picks(read_text(tmp_path, "2 0 1\n", kind="rank", labels=list("abcd"))) == [("c", "a")]
    obs = read_text(tmp_path, "10 2 900000\n", odd_column=1)
    assert list(obs.stimulus_labels) == ["2", "10", "900000"] and obs.stimulus_set[0, 2] == 1
    for bad in ["1000000000", "-4", "2.5", "x"]:
        with pytest.raises(ReadError, match=f"line 2, column '3': '{bad}' is not a stimulus id"):
            read_text(tmp_path, f"0 1 2\n0 1 {bad}\n", kind="rank")


def test_bare_labels_keep_their_first_row(tmp_path):
    obs = read_text(tmp_path, "oak,img1,elm\nimg1,img2,oak\nelm,img2,img1\n", kind="rank")
    assert picks(obs) == [("oak", "img1"), ("img1", "img2"), ("elm", "img2")]


def test_counts_and_their_limit(tmp_path):
    obs = read_text(tmp_path, "0,1,2,2\n3,1,2,-1\n1,2,3,0\n", responses="count")
    assert picks(obs) == [("0", "1"), ("0", "1"), ("3", "2")] and left_out(obs) == [
        (3, "undecided")
    ]
    with pytest.raises(ReadError, match="limit"):
        read_text(tmp_path, "0,1,2,1000000000000\n", responses="count")


def test_too_many_references():
    frame = pd.DataFrame(
        [{"query": "q", "choice": "s1"} | {f"ref{n}": f"s{n}" for n in range(101)}]
    )
    with pytest.raises(ReadError, match="100 references"):
        psiz.read(frame)


def test_jspsych_as_json_and_csv(tmp_path):
    screens = [
        {"stimulus": "<p>Welcome</p>", "response": 0, "choices": ["Go"], "rt": 9},
        {"stimulus": "oak", "response": 1, "choices": ["cod, smoked", "elm"], "rt": 80},
        {"stimulus": "elm", "response": None, "choices": ["oak", "cod, smoked"], "rt": None},
    ]
    frame = pd.DataFrame(screens)
    as_csv = frame.assign(choices=frame.choices.map(json.dumps)).to_csv(index=False)
    for obs in [read_text(tmp_path, json.dumps(screens)), read_text(tmp_path, as_csv)]:
        assert judgments(obs) == [(None, "oak", ("elm",), {"cod, smoked"})]
        assert list(obs.reading.left_out["reason"]) == ["not a trial", "no response"]
        np.testing.assert_array_equal(obs.rt_ms, [80])


def test_a_malformed_json_record_is_located(tmp_path):
    shown = [{"index": n, "label": side} for n, side in enumerate(["center", "left", "right"])]
    queries = [
        {"target_indices": shown, "index_winner": 2},
        {"target_indices": shown, "index_winner": 9},
    ]
    with pytest.raises(ReadError, match="at participant_responses/p/1, column 'winner': '9'"):
        read_text(tmp_path, json.dumps({"participant_responses": {"p": queries}}))
    with pytest.raises(ReadError, match=r"after participant_responses/p/0.*'target_indices'"):
        read_text(tmp_path, json.dumps({"participant_responses": {"p": [queries[0], {}]}}))
