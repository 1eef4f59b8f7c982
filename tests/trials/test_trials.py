import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from psiz import trials
from psiz.trials import (
    OddOneOutObservations,
    RankDocket,
    RankObservations,
    RateObservations,
    SortObservations,
)

MIXED = [[0, 1, 2, -1, -1], [3, 2, 1, 0, 4], [4, 0, 1, 2, -1]]
TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=6)


@st.composite
def any_trials(draw):
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    kind = draw(st.sampled_from(["Rank", "OddOneOut", "Rate", "Sort"]))
    n_trial = draw(st.integers(0, 6))
    width = np.full(n_trial, 2) if kind == "Rate" else rng.integers(3, 8, n_trial)
    shown = np.where(np.arange(7) < width[:, None], np.argsort(rng.random((n_trial, 7))), -1)
    labels = draw(st.none() | st.lists(TEXT, min_size=7, max_size=7, unique=True))
    fields = {"stimulus_labels": labels}
    if kind == "Rank":
        fields |= {"n_select": rng.integers(1, width - 1), "is_ranked": rng.random(n_trial) < 0.5}
    if draw(st.booleans()):
        return getattr(trials, f"{kind}Docket")(shown, **fields)
    fields |= {
        "Rate": {"rating": rng.random(n_trial), "higher_means": "dissimilar", "scale": (0, 1)},
        "Sort": {"pile": rng.integers(3, size=shown.shape)},
    }.get(kind, {})
    if draw(st.booleans()):
        fields |= {
            "agent_id": rng.integers(2, size=n_trial),
            "agent_labels": ["007", "7"],
            "weight": rng.random(n_trial),
            "position": np.argsort(rng.random(shown.shape)),
            "is_catch": rng.random(n_trial) < 0.3,
        }
    return getattr(trials, f"{kind}Observations")(shown, **fields)


def assert_same(a, b):
    assert type(a) is type(b)
    np.testing.assert_equal(a.fields(), b.fields())


@given(any_trials())
def test_every_kind_survives_saving(tmp_path_factory, original):
    path = tmp_path_factory.getbasetemp() / "trials.hdf5"
    original.save(path)
    assert_same(trials.load(path), original)


@given(any_trials(), st.integers(0, 6))
def test_stacking_undoes_splitting(original, cut):
    halves = [original.subset(slice(None, cut)), original.subset(slice(cut, None))]
    assert_same(trials.stack(halves), original)


def test_scalars_broadcast_and_configurations_are_listed():
    obs = RankObservations(MIXED, n_select=[1, 2, 2], is_ranked=[1, 1, 0], group_id=1, weight=0.5)
    assert obs.n_reference.tolist() == [2, 4, 3]
    assert obs.weight.tolist() == [0.5] * 3
    assert obs.rt_ms.tolist() == [-1] * 3
    assert obs.config_list.to_numpy().tolist() == [
        [2, 1, True, 1],
        [4, 2, True, 1],
        [3, 2, False, 1],
    ]
    assert obs.is_select(compress=True).tolist() == [[True, False], [True, True], [True, True]]
    assert repr(obs) == "RankObservations(3 trials, 5 stimuli, 2-rank-1, 3-choose-2, 4-rank-2)"


def test_more_than_eight_references():
    assert RankDocket([np.arange(21)], n_select=5).max_n_reference == 20


def test_the_callers_array_is_not_shared():
    shown = np.array([[0, 1, 2]], np.int32)
    obs = RankObservations(shown)
    shown[0, 0] = 9
    assert obs.stimulus_set[0, 0] == 0


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: RankObservations([[0, 1, -2]]), r"at least -1; stimulus_set\[0, 2\] is -2"),
        (lambda: RankObservations([[0, 1.5, 2]]), "integers"),
        (lambda: RankObservations([[0, np.nan, 2]]), "NaN"),
        (lambda: RankObservations([["a", "b", "c"]]), "numbers"),
        (lambda: RankObservations([[0, 1, 2], [0, 1]]), "one length"),
        (lambda: RankObservations([0, 1, 2]), "2-D"),
        (lambda: RankObservations([[0, -1, 1, 2]]), "on the right"),
        (lambda: RankObservations([[0, 1, -1]]), "at least 2 references"),
        (lambda: RankObservations([[0, 1, 10**9]]), "at most 999,999"),
        (lambda: RankObservations(MIXED, n_select=2), r"n_select\[0\] is 2"),
        (lambda: RankObservations(MIXED, n_select=0), "n_select must be at least 1"),
        (lambda: RankObservations(MIXED, is_ranked=2), "is_ranked"),
        (lambda: RankObservations(MIXED, agent_id=[0, 1]), r"agent_id.*\(3 trials\)"),
        (lambda: RankObservations(MIXED, group_id=-1), "group_id must be at least 0"),
        (lambda: RankObservations(MIXED, weight=[1, -1, 1]), r"weight\[1\] is -1"),
        (lambda: RankObservations(MIXED, weight=[1, None, 1]), "weight must be finite"),
        (lambda: RankObservations(MIXED, stimulus_labels="abcde"), "list of texts"),
        (lambda: RankObservations(MIXED, stimulus_labels=[*"abcd"]), "index the 4"),
        (lambda: RankObservations(MIXED, stimulus_labels=[*"abcda"]), "repeated: 'a'"),
        (lambda: OddOneOutObservations([[0, 1]]), "3 to 101 stimuli"),
        (lambda: RateObservations([[0, 1]], [np.nan]), "rating must be finite"),
        (lambda: RateObservations([[0, 1]], [6], scale=(1, 5)), "from 1 to 5"),
        (lambda: RateObservations([[0, 1]], [1], higher_means="alike"), "higher_means"),
        (lambda: SortObservations([[0, 1, 1]], [[0, 0, 1]]), "once per sort"),
        (lambda: SortObservations([[0, 1, 2]], [[0, -1, 1]]), "every card"),
        (lambda: SortObservations([[0, 1, 2]], [[0, 1]]), "shape of stimulus_set"),
    ],
)
def test_bad_input_names_the_cause(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_stack_matches_stimuli_and_people_by_label():
    a = RankObservations([[0, 1, 2]], stimulus_labels=[*"xyz"], agent_labels=["007"])
    b = RankObservations([[0, 1, 2, 3]], stimulus_labels=[*"zwxy"], agent_labels=["7"])
    anonymous = RankObservations([[2, 1, 0]], stimulus_labels=[*"xyz"])
    joined = trials.stack([a, b, anonymous])
    shown = ["".join(joined.stimulus_labels[row[row >= 0]]) for row in joined.stimulus_set]
    assert shown == ["xyz", "zwxy", "zyx"]
    assert joined.agent_labels[joined.agent_id].tolist() == ["007", "7", ""]


def test_stack_refuses_what_it_cannot_match():
    a, b = (RankObservations([[0, 1, 2]], stimulus_labels=[*names]) for names in ["xyz", "zyx"])
    with pytest.raises(ValueError, match="cannot be matched"):
        trials.stack([a, b, RankObservations([[0, 1, 2]])])
    with pytest.raises(TypeError, match="one class"):
        trials.stack([a, RankDocket([[0, 1, 2]])])
    ratings = [RateObservations([[0, 1]], 1, higher_means=h) for h in ["similar", "dissimilar"]]
    with pytest.raises(ValueError, match="higher_means"):
        trials.stack(ratings)


def test_catch_trials():
    assert RankObservations([[0, 0, 1], [0, 1, 1], [0, 1, 2]]).is_catch.tolist() == [1, 0, 0]
    assert OddOneOutObservations([[0, 1, 1, -1], [0, 1, 2, 3]]).is_catch.tolist() == [1, 0]
    assert RateObservations([[0, 0], [0, 1]], 1, is_catch=[0, 1]).is_catch.tolist() == [1, 1]


@pytest.mark.parametrize(
    ("ratings", "scale", "expected"),
    [
        ([1, 2, 5], None, (1, 5, 5, False)),
        ([0, 37, 100], None, (0, 100, 101, False)),
        ([2, 3], (1, 7), (1, 7, 7, False)),
        ([0, 0.25, 1], None, (0, 1, 5, False)),
        ([0.13, 0.4471, 0.9], None, (0.13, 0.9, 101, True)),
        ([0, 1000], None, (0, 1000, 101, True)),
    ],
)
def test_rating_scales_are_recognised(ratings, scale, expected):
    obs = RateObservations([[0, 1]] * len(ratings), ratings, scale=scale)
    assert obs.rating_scale[:4] == expected


@pytest.mark.parametrize(
    "name",
    [
        "rank_observations",
        "rank_observations_unranked",
        "rank_docket",
        "rate_docket",
        "rate_observations",
    ],
)
def test_files_of_the_original_load_whole(data_dir, name):
    folder = data_dir / "psiz-files"
    expected = json.loads((folder / "expected.json").read_text())[f"{name}.hdf5"]
    loaded = trials.load_trials(folder / f"{name}.hdf5")
    assert type(loaded).__name__ == expected["class"]
    for key, dataset in expected["datasets"].items():
        if key != "trial_type":
            np.testing.assert_allclose(
                np.ravel(getattr(loaded, key)), np.ravel(dataset["values"]), 1e-6
            )
    for key, value in expected["derived"].items():
        np.testing.assert_equal(getattr(loaded, key), value)


def test_the_2018_birds_file_loads(data_dir):
    obs = trials.load(data_dir / "birds-16" / "obs.hdf5")
    assert (obs.n_stimuli, (obs.n_reference == 2).sum(), (obs.n_select == 2).sum()) == (
        208,
        7520,
        8772,
    )


def test_stack_does_not_turn_anonymous_trials_into_participant_zero():
    named, anonymous = RankObservations(MIXED, agent_id=[0, 1, 0]), RankObservations(MIXED)
    assert trials.stack([named, anonymous]).agent_id.tolist() == [0, 1, 0, 2, 2, 2]


@given(any_trials())
def test_every_kind_shows_in_a_notebook(some):
    assert some._repr_html_().count("<tr>") == min(some.n_trial, 5)


def test_a_notebook_shows_judgments_by_label():
    labels = {"stimulus_labels": ["<b>", "elm", "oak", "yew"]}
    for obs, cells in [
        (RankObservations([[2, 1, 0, 3]], **labels), ["oak", "elm", "&lt;b&gt;, yew"]),
        (OddOneOutObservations([[2, 1, 3]], **labels), ["yew", "oak, elm"]),
        (RateObservations([[2, 1]], [4], **labels), ["oak, elm", "4"]),
        (SortObservations([[1, 2, 3]], [[0, 1, 0]], **labels), ["elm, yew | oak"]),
    ]:
        assert re.findall("<td>(.*)</td>", obs._repr_html_()) == cells


def test_regrouping_drops_the_old_names():
    obs = RankObservations(MIXED, group_id=[0, 1, 0], group_labels=["expert", "novice"])
    obs.set_group_id([2, 2, 0])
    assert (obs.group_id.tolist(), obs.group_labels) == ([2, 2, 0], None)
    assert obs.config_list["group_id"].tolist() == [2, 2, 0]
    with pytest.raises(ValueError, match="group_id must be one value, or have the length"):
        obs.set_group_id([0, 1])
