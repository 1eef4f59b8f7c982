"""A column for each person, pair or pile; several values in a cell; and codes."""

import json

import pandas as pd
import pytest

import psiz
from tests.readers.plain import (
    answered,
    asked,
    judgments,
    left_out,
    picks,
    piles,
    ratings,
    read_text,
)

SIMILAR = {"higher_means": "similar"}
RATERS = "Word 1,Word 2,Human (mean),1,2\nash,oak,7.5,8,7\nash,cod,1,1,\ncod,oak,2.5,2,3\n"
BY_RATER = ["1:ash-cod=1", "1:ash-oak=8", "1:cod-oak=2", "2:ash-oak=7", "2:cod-oak=3"]


def test_a_column_for_each_rater(tmp_path):
    obs = read_text(tmp_path, RATERS, columns={"rating": [1, 2]}, **SIMILAR)
    assert ratings(obs) == ratings(answered(tmp_path, RATERS, **SIMILAR)) == BY_RATER
    assert obs.reading.left_out[["line", "column"]].to_numpy().tolist() == [[3, "2"]]
    assert obs.reading.columns == {"rating": ["1", "2"], "stimuli": ["Word 1", "Word 2"]}
    error = asked(tmp_path, RATERS.replace(",3", ",far"), columns={"rating": [1, 2]}, **SIMILAR)
    assert "line 4, column '2': 'far'" in error.problem


def test_a_mean_is_no_rater(tmp_path):
    options = {"columns": {"rating": ["Human (mean)", "1", "2"]}} | SIMILAR
    assert ratings(answered(tmp_path, RATERS, **options)) == BY_RATER
    assert len(answered(tmp_path, RATERS, 1, **options)) == 8


def test_several_ratings_beside_a_participant_column(tmp_path):
    text = "subject,item1,item2,first,second\np,a,b,1,2\nq,a,b,3,4\n"
    options = {"columns": {"rating": ["first", "second"]}} | SIMILAR
    obs = answered(tmp_path, text, 1, **options)
    assert ratings(obs) == ["p:a-b=1", "p:a-b=2", "q:a-b=3", "q:a-b=4"]
    assert list(obs.session_id) == [0, 0, 1, 1]


def test_a_column_of_choices_for_each_person(tmp_path):
    text = "item1,item2,item3,P1,P2\na,b,c,3,1\nb,c,d,2,2\n"
    odd = [(who, one) for who, one, _ in judgments(answered(tmp_path, text))]
    assert odd == [("P1", "c"), ("P1", "c"), ("P2", "a"), ("P2", "c")]
    text = "query,left,right,ann,bo,cy\na,b,c,b,b,c\n"
    obs = read_text(tmp_path, text, columns={"selected": ["ann", "bo", "cy"]})
    assert [(who, chosen) for who, _, (chosen,), _ in judgments(obs)] == [
        ("ann", "b"),
        ("bo", "b"),
        ("cy", "c"),
    ]
    assert len(answered(tmp_path, text, columns={"selected": ["ann", "bo"]})) == 2


@pytest.mark.parametrize(
    "form",
    [
        "{}_{}",
        "sim_{}_{}",
        "{} vs. {}",
        "{}-{}",
        "How alike are {} and {}?",
        "Rate these. - {} - {}",
    ],
)
def test_a_column_for_each_pair(tmp_path, form):
    names = [form.format(*pair) for pair in [("ash", "oak"), ("ash", "cod"), ("oak", "cod")]]
    text = (
        ",".join(["subject", "age", "start_time", *names])
        + "\np,31,9,6,1,2\nq,27,9,7,,3\nMean,29,9,6.5,1,2.5\n"
    )
    expected = ["p:ash-cod=1", "p:ash-oak=6", "p:cod-oak=2", "q:ash-oak=7", "q:cod-oak=3"]
    assert ratings(read_text(tmp_path, text, **SIMILAR)) == expected
    assert len(read_text(tmp_path, text, columns={"rating": names[:2]}, **SIMILAR)) == 3


def test_columns_that_only_have_two_words_are_no_pairs(tmp_path):
    text = "subject,red_disc,red_star,blue_disc,blue_star\np,1,2,3,4\nq,2,2,1,1\n"
    assert isinstance(asked(tmp_path, text, **SIMILAR), psiz.readers.UnknownColumnsError)


@pytest.mark.parametrize("n_header", [2, 3])
def test_qualtrics(tmp_path, n_header):
    pairs = ["dry leaf - oak", "dry leaf - cod", "oak - cod"]
    rows = [
        ["StartDate", "Duration (in seconds)", "ResponseId", "Q1", "Q2_1", "Q2_2", "Q2_3"],
        [
            "Start Date",
            "Duration (in seconds)",
            "Response ID",
            "Your age",
            *(f"How alike? - {p}" for p in pairs),
        ],
        [json.dumps({"ImportId": f"QID{n}"}) for n in range(7)],
    ][:n_header]
    rows += [["2026-01-05", 80, f"R_{x}", 30, "7 - same", "1 - not at all", 2] for x in "ab"]
    text = pd.DataFrame(rows).to_csv(header=False, index=False)
    assert f"line {n_header + 1}, column 'Q2_1'" in asked(tmp_path, text, **SIMILAR).problem
    obs = answered(tmp_path, text, **SIMILAR)
    assert ratings(obs)[:3] == ["R_a:cod-dry leaf=1", "R_a:cod-oak=2", "R_a:dry leaf-oak=7"]


@pytest.mark.parametrize(
    "text",
    [
        'who,heap one,heap two\np,"a, b",c\nq,a,"b, c"\n',
        "subject,pile1,pile2\np,a,c\np,b,\nq,a,b\nq,,c\n",
        "subject,card,tall,flat\np,a,1,0\np,b,1,0\np,c,0,1\nq,a,x,\nq,b,,x\nq,c,,x\n",
    ],
)
def test_a_column_for_each_pile(tmp_path, text):
    obs = read_text(tmp_path, text, piles_in="columns")
    assert judgments(obs) == [("p", piles("ab", "c")), ("q", piles("a", "bc"))]


def test_a_row_for_each_pile(tmp_path):
    text = 'subject,pile,cards\np,1,"a, b"\np,2,c\nq,1,a\nq,2,"b, c"\n'
    assert judgments(read_text(tmp_path, text)) == [
        ("p", piles("ab", "c")),
        ("q", piles("a", "bc")),
    ]
    text = 'card,pile\n"Ash, red",1\n"Ash, white",1\n"Oak, red",2\n'
    assert read_text(tmp_path, text).n_stimuli == 3


def test_rated_words_without_a_header(tmp_path):
    obs = answered(tmp_path, "gem;jewel;3.94\nboy;lad;3.8\ncord;smile;0.02\n")
    assert ratings(obs) == [":boy-lad=3.8", ":cord-smile=0.02", ":gem-jewel=3.94"]


def test_piles_taken_for_cards_or_people(tmp_path):
    text = 'subject,one,two,three\np,"a;b",c,d\nq,a,"b;c",d\n'
    obs = answered(tmp_path, text, agents_in="rows")
    assert judgments(obs) == [("p", piles("ab", "c", "d")), ("q", piles("a", "bc", "d"))]
    text = "card,one,two\na,1,0\nb,1,0\nc,0,1\nd,0,1\n"
    assert judgments(answered(tmp_path, text, agents_in="columns")) == [(None, piles("ab", "cd"))]


@pytest.mark.parametrize(
    "form", ["{},{}", "{} - {}", "{}|{}", "{}_{}", '["{}", "{}"]', "('{}', '{}')"]
)
def test_a_pair_in_one_cell(tmp_path, form):
    cells = [form.format(*pair) for pair in [("dry leaf", "twig"), ("twig", "wet sand")]]
    frame = pd.DataFrame({"pair": cells, "similarity": [3.9, 1]})
    expected = [":dry leaf-twig=3.9", ":twig-wet sand=1"]
    assert ratings(read_text(tmp_path, frame.to_csv(index=False))) == expected
    renamed = frame.rename(columns={"pair": "shown"})
    if "_" not in form:
        assert ratings(answered(tmp_path, renamed.to_csv(index=False))) == expected
    assert ratings(psiz.read(renamed, columns={"stimuli": "shown"})[0]) == expected


def test_a_pair_id_is_no_participant(tmp_path):
    text = "Pid,Pair,Sem_Sim\n" + "".join(f"{n},a-{x},{n}\n" for n, x in enumerate("bcde"))
    assert not read_text(tmp_path, text).has_agents


def test_a_cell_that_is_no_pair_is_named(tmp_path):
    assert "line 4" in asked(tmp_path, "pair,similarity\na-b,1\nb-c,2\nc,3\n").problem


@pytest.mark.parametrize("form", [",".join, ";".join, json.dumps, str])
def test_a_row_that_lists_its_trials(tmp_path, form):
    row = {"item1": ["a", "a", "b"], "item2": ["b", "c", "c"], "similarity": ["7", "2", "4"]}
    frame = pd.DataFrame([{"worker": "w"} | {name: form(cells) for name, cells in row.items()}])
    assert ratings(read_text(tmp_path, frame.to_csv())) == ["w:a-b=7", "w:a-c=2", "w:b-c=4"]
    short = frame.assign(worker="v", item2=form(["b", "c"]))
    assert (
        "line 4, column 'item2'"
        in asked(tmp_path, pd.concat([frame, frame, short]).to_csv()).problem
    )


def test_decimal_commas_are_no_lists(tmp_path):
    text = "item1;item2;similarity\n0,1;0,5;3,5\n0,5;0,9;2,5\n"
    assert ratings(read_text(tmp_path, text)) == [":0,1-0,5=3.5", ":0,5-0,9=2.5"]
    text = "item1;item2;similarity\nAsh, red;Oak, live;3,5\n"
    assert ratings(read_text(tmp_path, text)) == [":Ash, red-Oak, live=3.5"]


def test_lists_of_references_and_of_clicks():
    frame = pd.DataFrame(
        {"query": ["a", "b", "c"], "references": [list("bcd"), list("ac"), list("ab")]}
    )
    clicks = ["['d', 'd', 'b']", "['c']", "[]"]
    obs, _ = psiz.read(frame.assign(**{"mouse.clicked_name": clicks}), verbose=False)
    assert picks(obs) == [("a", "d", "b"), ("b", "c")] and left_out(obs) == [(2, "no response")]


def test_objects_in_cells():
    trials = [{"top": "a", "options": ["b", "c"], "answer": {"Q0": "c"}}]
    frame = pd.DataFrame({"worker": "w", "data": map(json.dumps, trials)})
    assert judgments(psiz.read(frame, columns={"query": "top"})[0]) == [("w", "a", ("c",), {"b"})]


KEYS = "target,left,right,response\nash,oak,cod,q\ncod,fir,eel,P\noak,eel,fir,s\n"


@pytest.mark.parametrize("sides", [("left", "right"), (0, 1), ("A", "B")])
def test_codes_for_keys_and_ties(tmp_path, sides):
    obs = read_text(tmp_path, KEYS, codes=dict(zip("qps", [*sides, None], strict=True)))
    assert picks(obs) == [("ash", "oak"), ("cod", "eel")]
    assert left_out(obs) == [(4, "tie or no answer")]


def test_unknown_keys_lead_to_codes(tmp_path):
    text = KEYS.replace(",s\n", ",q\n")
    assert "errors" not in str(asked(tmp_path, text))
    assert picks(answered(tmp_path, text, 1))[0] == ("ash", "oak")
    text = "query,docA,docB,ref1,ref2,answer\n" + "x,,,y,z,b\n" + "x,,,y,z,s\n" * 4
    assert "line 3, column 'answer': 's'" in asked(tmp_path, text).problem
    assert picks(answered(tmp_path, text)) == [("x", "z")]


def test_a_letter_follows_the_name_of_its_column(tmp_path):
    assert picks(answered(tmp_path, "probe,docB,docA,radio\nx,y,z,a\ny,z,x,b\n")) == [
        ("x", "z"),
        ("y", "z"),
    ]


def test_codes_for_ratings_and_piles(tmp_path):
    text = "item1,item2,similarity\na,b,high\na,c,low\nb,c,999.0\n"
    assert ratings(read_text(tmp_path, text, codes={"high": 3, "low": 0, 999: None})) == [
        ":a-b=3",
        ":a-c=0",
    ]
    obs = read_text(tmp_path, "card,pile\na,1\nb,1\nc,2\nd,0\ne,0\n", codes={0: None})
    assert judgments(obs) == [(None, piles("ab", "c"))]
