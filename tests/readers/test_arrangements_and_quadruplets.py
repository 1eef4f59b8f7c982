"""Long and wide tables of x and y, Meadows' trees, and the files of difference scaling."""

import json

import numpy as np
import pandas as pd
import pytest

import psiz
from tests.readers.plain import answered, asked, judgments, left_out, read_text

PLACES = frozenset([("ash", 0, 0), ("elm", 30, 0), ("oak", 0, 4)])
ROWS = "ash,0,0\nelm,30,0\noak,0,4\n"
AB, CD = frozenset("ab"), frozenset("cd")


def each_row(prefix="", suffix=""):
    return "".join(f"{prefix}{row}{suffix}\n" for row in ROWS.split())


@pytest.mark.parametrize("header", ["stimulus,x,y", "Image,xPos,yPos", "item,final_x,final_y"])
def test_a_long_table_is_read_by_its_usual_names(header, tmp_path):
    obs = read_text(tmp_path, f"subject,trial,{header}\n" + each_row("p,1,") + each_row("p,2,"))
    assert judgments(obs) == [("p", PLACES)] * 2
    assert "with 'ash' and 'oak' the closest" in str(obs.reading)


def test_the_final_place_counts_and_other_names_can_be_given(tmp_path):
    text = "x,y,item,x_end,y_end\n" + each_row("9,9,")
    assert judgments(read_text(tmp_path, text)) == [(None, PLACES)]
    columns = {"stimulus": "tree", "x": "across", "y": "down"}
    assert judgments(read_text(tmp_path, "tree,across,down\n" + ROWS, columns=columns)) == [
        (None, PLACES)
    ]


def test_unplaced_stimuli_are_left_out_and_half_a_place_is_refused(tmp_path):
    text = "participant,stimulus,x,y\n" + each_row("p,") + "p,yew,NA,\nq,ash,1,1\nq,elm,2,2\n"
    reasons = [(5, "no response"), (6, "fewer than 3 placed"), (7, "fewer than 3 placed")]
    assert left_out(read_text(tmp_path, text)) == reasons
    assert "line 5, column 'y'" in str(asked(tmp_path, text.replace("NA", "3")))


def test_a_stimulus_placed_twice_leads_to_the_column_of_screens(tmp_path):
    text = "participant,block,stimulus,x,y\n" + each_row("p,1,") + each_row("p,2,")
    assert judgments(answered(tmp_path, text)) == [("p", PLACES)] * 2


def test_piles_beside_coordinates_are_a_sort_and_categories_a_question(tmp_path):
    text = "stimulus,x,y,pile\nash,0,0,a\nelm,30,0,b\noak,0,4,a\n"
    assert read_text(tmp_path, text).kind == "sort"
    assert judgments(read_text(tmp_path, text, kind="arrange")) == [(None, PLACES)]
    text = text.replace("pile", "category")
    assert [answered(tmp_path, text, n).kind for n in (0, 1)] == ["arrange", "sort"]
    grouped = read_text(tmp_path, "participant,group,stimulus,x,y\n" + each_row("p,young,"))
    assert (grouped.kind, *grouped.group_labels) == ("arrange", "young")


def test_a_napping_table_has_two_columns_for_each_person(tmp_path):
    text = "wine,ann_x,ann_y,bo_x,bo_y,cy_x,cy_y\n" + each_row(suffix=",,,1,2") + "yew,,,,,3,3\n"
    obs = read_text(tmp_path, text)
    assert judgments(obs)[0] == ("ann", PLACES) and obs.n_present.tolist() == [3, 4]
    given = read_text(tmp_path, text, columns={"x": ["ann_x", "bo_x"], "y": ["ann_y", "bo_y"]})
    assert judgments(given) == [("ann_x", PLACES)]
    assert "line 4, column 'ann_y'" in str(asked(tmp_path, text.replace("0,4", "0,four")))
    assert "line 4, column 'ann_x'" in str(asked(tmp_path, text.replace("0,4", "0,")))
    assert "'X2' without" in str(asked(tmp_path, "wine,X1,Y1,X2\n" + each_row(suffix=",1")))


def test_a_napping_tables_row_numbers_and_total_are_no_stimuli(tmp_path):
    text = "no,wine,X1,Y1\n1,ash,0,0\n2,elm,30,0\n3,oak,0,4\n,Total,30,4\n"
    assert judgments(read_text(tmp_path, text)) == [("1", PLACES)]


def test_a_meadows_tree_of_several_participants(tmp_path):
    task = {
        "task": {"name": "shape", "task_type": "multiarrange"},
        "stimuli": [{"id": name[::-1], "name": name} for name, _, _ in PLACES],
        "trials": [{"positions": [{"id": name[::-1], "x": x, "y": y} for name, x, y in PLACES]}],
    }
    tree = {"tasks": [{"task": {"name": "consent", "task_type": "info"}}, task]}
    obs = read_text(tmp_path, json.dumps({"shy-owl": tree, "big-elk": tree}), "tree.json")
    assert judgments(obs) == [("shy-owl", PLACES), ("big-elk", PLACES)]
    del task["trials"][0]["positions"][1]["y"]
    assert "it has no 'y'" in str(asked(tmp_path, json.dumps(task), name="tree.json"))


@pytest.mark.parametrize(
    "answers", [("0", "1"), ("1", "2"), ("left", "Right"), ("FALSE", "TRUE"), ("first", "second")]
)
def test_what_the_chosen_pair_is_has_to_be_said(answers, tmp_path):
    text = "resp,S1,S2,S3,S4\n" + "".join(f"{answer},a,b,c,d\n" for answer in answers)
    assert f"{answers[1]!r} is taken to choose 'S3' and 'S4'" in str(asked(tmp_path, text))
    assert judgments(answered(tmp_path, text, 0)) == [(None, AB, CD), (None, CD, AB)]
    assert judgments(answered(tmp_path, text, 1)) == [(None, CD, AB), (None, AB, CD)]


def test_quadruplets_with_keys_ties_and_a_column_for_each_person(tmp_path):
    text = "stim1,stim2,stim3,stim4,response\na,b,c,d,q\nc,d,a,b,p\na,c,b,d,s\na,d,b,c,\n"
    assert {"kind": "quadruplet"} in [each.options for each in asked(tmp_path, text).answers]
    options = {"kind": "quadruplet", "chosen_pair": "similar"}
    assert "codes={'q': ..." in str(asked(tmp_path, text, **options))
    obs = read_text(tmp_path, text, codes={"q": "first", "p": "second", "s": None}, **options)
    assert judgments(obs) == [(None, AB, CD)] * 2 and len(obs.reading.left_out) == 2
    columns = {"stimuli": [*"wxyz"], "pair_choice": ["ann", "bo"]}
    obs = read_text(tmp_path, "w,x,y,z,ann,bo\na,b,c,d,1,2\n", columns=columns, **options)
    assert judgments(obs) == [("ann", AB, CD), ("bo", CD, AB)]


def test_answers_that_could_count_from_0_or_1_are_asked_about(tmp_path):
    assert asked(tmp_path, "resp,S1,S2,S3,S4\n1,a,b,c,d\n1,a,c,b,d\n").option == "answers"


def test_an_array_of_quadruplets_has_the_chosen_pair_first():
    obs = psiz.read(np.array([[0, 1, 2, 3], [1, 2, 2, 0]]), chosen_pair="dissimilar")[0]
    assert obs.stimulus_set.tolist() == [[2, 3, 0, 1], [2, 0, 1, 2]]


def test_the_public_files_have_their_published_counts(data_dir):
    def read(pattern, **options):
        obs = psiz.read(data_dir / pattern, verbose=False, **options)[0]
        return obs.n_trial, obs.n_stimuli, len(obs.agents()[0])

    assert read("meadows/*cuddly*tree.json") == (109, 118, 1)
    assert read("meadows/*twoMaTasks*", drop={"task": "ma2"}) == (2, 3, 1)
    assert read("napping/smoothies.csv") == (24, 8, 24)
    assert read("mlds/kktriad.csv", chosen_pair="dissimilar") == (165, 11, 1)
    wines = psiz.read(path := data_dir / "napping/wines_xy.csv")[0]
    table = pd.read_csv(path, index_col=0)
    expected = [frozenset(table[[f"X{n}", f"Y{n}"]].itertuples(name=None)) for n in range(1, 12)]
    assert [places for _, places in judgments(wines)] == expected
