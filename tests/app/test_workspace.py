"""What the page shows is what runs."""

import io

import numpy as np
import pandas as pd
import pytest

import psiz

pytest.importorskip("shiny", reason="the app extra is not installed")
from psiz.app.calls import Upload
from psiz.app.preference import PreferenceJob
from psiz.app.similarity import SimilarityJob
from tests.app.user import User

PAIRS = "stimulus_1,stimulus_2,{}\na,b,1\nb,c,5\na,c,3\n"


@pytest.fixture
def levels(upload):
    user = User(PreferenceJob())
    objects, pairs = psiz.preference.simulate(40, 200).to_frames()
    user.choose("objects", upload(objects, "levels.csv"))
    user.choose("pairs", upload(pairs, "pairs.csv"))
    user.type(learner="RankSVM, linear", n_fold="2")
    return user


@pytest.mark.parametrize("leave", ["clear", "use_example", None])
def test_options_go_with_their_data_and_can_be_brought_back(upload, leave):
    user = User(SimilarityJob())
    user.choose("files", upload(PAIRS.format("rating")))
    user.type(higher_means="Dissimilar", title="Birds", exclude="ann", n_dim="2")
    assert user.read("obs").higher_means == "dissimilar"
    if leave:
        user.do(leave)
    user.choose("files", upload(PAIRS.format("similarity")))
    assert user.read("obs").higher_means == "similar"
    assert [*map(user.shown, ["title", "exclude", "n_dim"])] == ["", "", "2"]
    assert "“A higher rating is more”, “Report title”, “Leave out by name”" in user.sees("cleared")
    user.press("Use it again", "cleared")
    assert user.read("obs").higher_means == "dissimilar" and not user.sees("cleared")


def test_options_that_are_set_first_are_for_the_file_to_come(upload):
    user = User(SimilarityJob())
    user.choose("labels", upload("ash\noak\nelm\n", "names.txt"))
    user.choose("files", upload("stimulus_1,stimulus_2,similarity\n0,1,1\n1,2,5\n0,2,3\n"))
    assert user.read("catalog").labels == ["ash", "oak", "elm"]
    assert "names.txt" in user.sees("in_force")
    user.press("Remove", "in_force")
    assert user.read("catalog").labels == ["0", "1", "2"]


def test_a_saved_study_is_read_from_the_upload(tmp_path):
    obs, _ = psiz.datasets.load("simulated-colors")
    obs.save(path := tmp_path / "saved.hdf5")
    user = User(SimilarityJob())
    user.choose("files", Upload("saved.hdf5", str(path)))
    assert len(user.read("obs")) == len(obs) and str(tmp_path) not in str(user.parts)


def test_ticks_and_the_list_of_names_are_one_setting():
    user = User(SimilarityJob())
    user.type(exclude="ann")
    user.do("tick", "exclude", "Lee, Bo", True)
    assert user.shown("exclude") == 'ann, "Lee, Bo"'
    for name in user.state["fields"]["exclude"]["items"]:
        user.do("tick", "exclude", name, False)
    assert not user.work.settings.entries


def test_a_feature_stays_out_when_the_file_is_read_again(levels):
    levels.type(feature__length="Leave out")
    levels.type(exclude="rewards")
    assert levels.shown("feature__length") == "Leave out"
    assert not {"length", "rewards"} & set(levels.run().result.pipeline.included)


def test_choosing_what_was_the_default_changes_nothing(levels):
    before = levels.run().script
    levels.type(feature__length="Z-score")
    assert levels.run().script == before


def test_a_setting_that_is_not_shown_has_no_effect(levels):
    levels.type(learner__epochs="x", autoencoder__code_size="4")
    assert not {"learner__epochs", "autoencoder__code_size"} & set(levels.state["fields"])
    assert "epochs" not in (script := levels.run().script) and "Autoencoder" not in script


def test_a_run_waits_for_the_options_just_typed(levels):
    levels.work.do("type", "exclude", "length")
    assert levels.run().result.data.unread == ("length",)


def test_an_old_result_is_marked(levels, upload):
    first = levels.run()
    assert (levels.sees("old"), levels.state["stage"]) == ("", "Finished")
    levels.type(n_fold="1")
    assert "before you changed “Folds”" in levels.sees("old") and not levels.state["stage"]
    levels.type(n_fold="2")
    assert not levels.sees("old")

    levels.type(n_fold="1")
    levels.do("run")
    assert levels.sees("failure") == "No result. Folds must be at least 2; got 1."
    assert levels.work.outcome is first and levels.sees("old")
    levels.type(n_fold="2")
    assert not levels.sees("failure")

    levels.choose("pairs", upload("preferred,other\nlevel-1,nowhere\n", "pairs.csv"))
    assert "other data" in levels.sees("old") and "Step 1" in levels.state["stage"]
    levels.do("run")
    assert "have not been read" in levels.sees("failure")


def test_a_change_during_a_run_marks_its_result(levels):
    levels.work.do("run")
    levels.type(seed="4")
    assert "seed=0" in levels.work.outcome.script and "Random seed" in levels.sees("old")


def test_a_workbook_with_both_tables(upload):
    objects, pairs = psiz.preference.simulate(40, 200).to_frames()
    with pd.ExcelWriter(book := io.BytesIO()) as writer:
        objects.to_excel(writer, sheet_name="levels", index=False)
        pairs.to_excel(writer, sheet_name="votes", index=False)
    user = User(PreferenceJob())
    user.choose("objects", upload(book.getvalue(), "both.xlsx"))
    user.press("The pairs are on another sheet")
    for sheet in ("levels", "votes"):
        if not user.work.loaded:
            user.press(sheet)
    assert (user.read("data").n_object, user.read("data").n_pair) == (40, 200)
    user.choose("objects", upload(book.getvalue(), "both.xlsx"))
    assert not user.shown("pairs")  # which would be those of the earlier copy


@pytest.mark.slow
def test_a_fit_with_no_structure_has_no_map_and_no_neighbours(upload):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame([rng.choice([*"abcdef"], 3, replace=False) for _ in range(900)])
    frame = frame.set_axis(["query", "left", "right"], axis=1).assign(choice=frame[1])
    user = User(SimilarityJob())
    user.choose("files", upload(frame))
    result = user.run().result
    assert not result.emb.has_structure and not user.part("view").find("psiz-map")
    assert result._files()["neighbors.csv"].empty
    assert "Loss is minus the log probability" in user.sees("view")
