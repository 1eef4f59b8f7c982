"""Every reading problem that has an answer can be answered on the page, with no Python."""

import json

import pandas as pd
import pytest

pytest.importorskip("shiny", reason="the app extra is not installed")
from psiz.app import questions
from psiz.app.preference import PreferenceJob
from psiz.app.similarity import SimilarityJob
from psiz.readers import Answer
from psiz.readers.options import caption_of
from tests.app.user import User

TRIPLETS = "query,left,right,choice,participant\na,b,c,c,x\nb,c,a,a,y\nc,a,b,a,x\n"


@pytest.fixture
def given(upload):
    def choose(*texts):
        user = User(SimilarityJob())
        user.choose("files", *(upload(text, f"{n}.csv") for n, text in enumerate(texts)))
        assert "=" not in user.sees("preview")
        return user

    return choose


def first_trial(user):
    return [user.read("catalog").labels[index] for index in user.read("obs").stimulus_set[0]]


def test_a_ragged_row(given):
    user = given(TRIPLETS + "a,b,c,b,x,y\n" + "b,a,c,a,y\n" * 40)
    assert "0.csv, line 5" in user.sees("preview")
    user.press("Leave impossible rows out")
    assert len(user.read("obs")) == 43 and user.shown("errors") == "Is left out"


def test_unknown_headers(given):
    user = given("top,nw,ne,best\na,b,c,c\nb,c,a,a\nc,a,b,a\n")
    assert user.part("preview").find("details", open=True).find("form")
    user.pick(top="rank/query", nw="rate/stimuli")
    assert "rank trials and rating" in user.sees("refusal")
    user.pick(top="rank/query", nw="rank/references", ne="rank/references", best="rank/selected")
    assert first_trial(user) == ["a", "c", "b"]
    assert user.shown("columns") == "query = top; references = nw, ne; selected = best"
    user.pick(top="rank/references", nw="rank/query", ne="rank/references")
    assert user.shown("columns") == "query = nw; references = top, ne; selected = best"


def test_a_question_can_be_answered_with_no(given):
    user = given("stimulus_1,stimulus_2,stimulus_3,response\na,b,c,c\nb,c,a,a\nc,a,b,a\n")
    assert user.part("preview").find(attrs={"data-leads-to": "picker"}).text.startswith("No")
    references = dict.fromkeys(["stimulus_2", "stimulus_3"], "rank/references")
    user.pick(stimulus_1="rank/query", **references)
    assert first_trial(user) == ["a", "c", "b"]


def test_a_role_that_psiz_found_can_be_turned_off(given):
    user = given(TRIPLETS)
    assert user.read("obs").has_agents
    user.pick(participant="unused")
    assert not user.read("obs").has_agents
    user.pick(query="rate/stimuli")
    user.do("run")
    assert "Step 1 says why" in user.sees("failure")
    user.pick()
    assert not user.read("obs").has_agents


def test_files_of_two_kinds(given):
    user = given(TRIPLETS, "stimulus_1,stimulus_2,similarity\na,b,1\nb,c,5\na,c,3\n")
    user.press(f"Use only the {caption_of('kind', 'rate').lower()}")
    assert user.read("obs").kind == "rate" and user.shown("files") == "1.csv"


def test_an_answer_with_places_to_fill():
    answer = Answer("Say what the keys mean", {"codes": {"q": ..., "p": ..., "s": ...}, "n": 1})
    filled = questions.completed(answer, ["left", " right", ""])
    assert filled.options == {"codes": {"q": "left", "p": "right", "s": None}, "n": 1}


def test_the_columns_of_preferences_are_picked(upload):
    frame = pd.DataFrame({"tea": [*"abcdef"], "x": [3, 1, 4, 1, 5, 9], "y": [2, 7, 1, 8, 3, 8]})
    user = User(PreferenceJob())
    user.choose("objects", upload(frame))
    user.press("This file holds the ratings or choices")
    user.pick(tea="/ids", x="one/rating")
    data = user.read("data")
    assert (data.ratings.tolist(), data.used) == (frame.x.tolist(), ["y"])


def test_a_doubt_is_answered_either_way_and_the_reading_is_told(given):
    rows = [f"s{a},s{b},{b - a}" for b in range(8) for a in range(b)]
    user = given("\n".join(["stimulus_1,stimulus_2,similarity", *rows, "s0,s8,999"]))
    user.press("It is right as it is")
    assert user.read("obs").rating.max() == 999
    user.press("Remove", "in_force")
    user.press("It means no answer")
    assert user.read("obs").rating.max() == 7
    assert user.read("obs").reading.meaning in user.sees("preview")
    assert "higher means more similar" in user.sees("preview")


def test_the_meanings_of_codes_are_typed(given):
    user = given("stimulus_1,stimulus_2,similarity\na,b,low\nb,c,high\na,c,pass\nc,d,low\n")
    form = user.part("preview").find("form", attrs={"data-action": "answer"})
    meanings = {"low": "1", "high": "3", "pass": ""}
    filled = [meanings[label.text.strip()] for label in form("label")]
    user.do("answer", *json.loads(form["data-arguments"]), filled)
    assert user.read("obs").rating.tolist() == [1, 3, 1]


def test_a_column_for_each_person_is_picked(given):
    user = given("one,two,ann,bo,mean\na,b,1,3,2\nb,c,5,7,6\na,c,3,3,3\n")
    user.pick(one="rate/stimuli", two="rate/stimuli", ann="rate/rating", bo="rate/rating")
    user.press("Similar")
    assert (len(obs := user.read("obs")), list(obs.agent_labels)) == (6, ["ann", "bo"])


def test_a_doubt_is_answered_by_a_button(given):
    text = "item1,item2,similarity\na,b,1\nb,c,5\na,c,3\na,d,999\nb,d,2\n"
    for caption, n_trial in [("It means no answer", 4), ("It is right as it is", 5)]:
        user = given(text)
        user.press(caption)
        assert len(user.read("obs")) == n_trial
    user = given('subject,one,two,three\np,"a;b",c,d\nq,a,"b;c",d\nr,a,b,"c;d"\ns,"a;d",b,c\n')
    user.pick(one="sort/pile", two="sort/pile", three="sort/pile")
    for caption in ["Rows", "No, each pile has a column"]:
        user.press(caption)
    assert user.read("obs").n_stimuli == 4
