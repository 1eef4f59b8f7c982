import numpy as np
import pandas as pd
import pytest

import psiz
from psiz.preprocess import check_participants, exclude_participants, fit_folds
from tests.preprocess.simulated import KINDS, KnownMap, simulate, true_map


def truth(_):
    return KnownMap(true_map())


def reasons(table):
    return dict(zip(table.participant[table.flagged], table.reasons[table.flagged], strict=True))


@pytest.mark.parametrize("kind", KINDS)
def test_guessers_have_standard_normal_scores_and_are_flagged(kind):
    guessers = np.arange(200)
    obs = simulate(kind, n_person=500, n_each=5 if kind == "sort" else 60, guessers=guessers)
    table = check_participants(obs, truth)
    z = table.agreement_z[guessers]
    assert abs(z.mean()) < 0.25 and 0.8 < z.std() < 1.2
    assert table.flagged[guessers].mean() >= 0.9
    assert table.flagged[200:].mean() <= 0.03


def test_agreement_on_ratings_is_pearsons_correlation():
    obs, z = simulate("rate"), true_map()
    nearness = -np.linalg.norm(z[obs.stimulus_set[:, 0]] - z[obs.stimulus_set[:, 1]], axis=1)
    own = obs.agent_id == 3
    expected = np.corrcoef(nearness[own], obs.rating[own])[0, 1]
    assert check_participants(obs, truth).agreement[3] == pytest.approx(expected)


def test_kinds_add_up_by_name():
    parts = [simulate(kind, guessers=[2], seed=1) for kind in KINDS]
    table = check_participants(parts, truth)
    assert reasons(table) == {"p2": "at chance"}
    assert table.n_trial.tolist() == [242] * 10
    assert (table.agreement_z > check_participants(parts[0], truth).agreement_z).drop(2).all()


def test_nobody_is_scored_by_a_fit_of_their_own_trials():
    obs, seen = simulate("rank"), []
    folds = fit_folds(obs, lambda parts: seen.append(set(parts[0].agent_id)) or len(seen))
    scored = [(fold, set(obs.agent_id[rows])) for fold, rows in folds.held_out(0)]
    assert all(not people & seen[fold] for fold, people in scored)
    assert sorted(p for _, people in scored for p in people) == list(range(10))


def test_a_finished_fit_is_refused():
    with pytest.raises(TypeError, match="flatter"):
        check_participants(simulate("rank"), KnownMap(true_map()))


def test_people_with_stimuli_of_their_own_are_split_by_trial():
    obs = simulate("rank", n_person=4)
    obs = obs.replace(stimulus_set=obs.stimulus_set + 12 * obs.agent_id[:, None])
    folds = fit_folds(obs, truth)
    assert not folds.by_participant
    assert check_participants(obs, folds).agreement.isna().all()


def test_too_few_trials_or_a_study_of_noise_condemn_nobody():
    assert not check_participants(simulate("rank", n_person=50, n_each=2), truth).flagged.any()
    noise = simulate("rank", n_person=50, guessers=range(50))
    assert not check_participants(noise, truth).flagged.any()


def test_fast_answers_are_judged_against_trials_of_the_same_size():
    small, large = simulate("oddoneout"), simulate("sort")
    times = np.select([small.agent_id == 1, small.agent_id == 2], [250, -1], 900)
    table = check_participants([small.replace(rt_ms=times), large.replace(rt_ms=90_000)])
    assert reasons(table) == {"p1": "too fast"}
    slow = small.replace(rt_ms=np.where(small.agent_id == 4, 1500, 8000))
    assert reasons(check_participants(slow)) == {"p4": "too fast"}


@pytest.mark.parametrize(("kind", "column"), [("rank", 1), ("oddoneout", 2)])
def test_one_position_is_flagged_unless_the_file_lists_the_choice_there(kind, column):
    obs = simulate(kind)
    position = obs.position.copy()
    position[obs.agent_id == 6, column] = 2
    assert reasons(check_participants(obs.replace(position=position))) == {"p6": "same answer"}
    position[:, column] = 0
    assert not check_participants(obs.replace(position=position)).flagged.any()


def test_one_rating_throughout_is_flagged():
    obs = simulate("rate")
    table = check_participants(obs.replace(rating=np.where(obs.agent_id, obs.rating, 4)), truth)
    assert reasons(table) == {"p0": "same answer"}


def test_one_slip_on_a_catch_trial_is_forgiven():
    right, wrong = [0, 0, 1], [0, 1, 0]
    obs = psiz.trials.RankObservations([right, wrong, wrong, wrong], agent_id=[0, 0, 1, 1])
    assert reasons(check_participants(obs)) == {"1": "failed catch trials"}


def test_without_names_the_table_is_empty():
    table = check_participants(simulate("rank", agent_id=None, agent_labels=None), truth)
    assert table.empty and "flagged" in table


def test_excluding_goes_by_name():
    obs = simulate("rank", n_person=3, agent_labels=["007", "7", "NA"])
    assert exclude_participants(obs, "7").agents()[0].tolist() == ["007", "NA"]
    assert len(exclude_participants([obs, obs], pd.Series(["7", "NA"]))[1]) == 80
    with pytest.raises(ValueError, match="'07'"):
        exclude_participants(obs, ["07"])
    with pytest.raises(ValueError, match="no trials"):
        exclude_participants(obs, ["007", "7", "NA"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "most_real"), [("alien-eggs", 0.08), ("birds-16", 0.02), ("lee-documents", 0.11)]
)
def test_random_clickers_are_found_in_real_data(name, most_real, data_dir, monkeypatch):
    from benchmarks.participants import measure

    monkeypatch.setenv("PSIZ_DATA", str(data_dir))
    clickers, real = measure(psiz.datasets.load(name)[0])
    assert clickers.flagged.mean() >= 0.9
    assert real.flagged.mean() <= most_real  # 7 of the 75 raters rushed through the documents
    assert real.reasons.str.contains("at chance").mean() <= 0.06


def test_every_way_to_pick_one_of_five_has_mean_0_and_variance_1():
    shown = [np.roll(np.arange(5), shift) for shift in range(5)]
    obs = psiz.trials.OddOneOutObservations(shown, agent_id=range(5))
    z = check_participants(obs, truth).agreement_z
    assert (z.mean(), z.std(ddof=0)) == pytest.approx((0, 1), abs=1e-6)


def test_stimuli_that_a_fold_never_saw_are_passed_over():
    obs = simulate("rank")
    assert check_participants(obs, lambda _: KnownMap(true_map()[:11])).agreement_z.min() > 3


def test_a_minority_who_sort_alike_are_not_guessers():
    z = true_map(24)
    obs = simulate("sort", z, n_person=20, n_each=1)
    by_rank = z[:, 0].argsort().argsort() % 3  # unrelated to nearness

    def with_odd_sorts(n):
        pile = np.where(obs.agent_id[:, None] < n, by_rank[obs.stimulus_set], obs.pile)
        return (
            check_participants(obs.replace(pile=pile), lambda _: KnownMap(z)).flagged[:2].tolist()
        )

    assert with_odd_sorts(1)[0] and with_odd_sorts(2) == [False, False]
