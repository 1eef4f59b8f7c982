"""Groups differ when they do, and only then."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import psiz
from benchmarks.calibration import grids, measures
from benchmarks.calibration.simulators import People, points

pytestmark = pytest.mark.filterwarnings("ignore::psiz.FitWarning")

Z = points(16, 2, np.random.default_rng(0))
MOVED = Z + np.eye(16)[:, :1] * [0.5, 0.5]  # one stimulus


def study(maps, person, group, n_each=450):
    obs = People(np.array(maps)).triplets(n_each, np.random.default_rng(0))
    who = obs.agent_id
    return obs.replace(agent_id=np.array(person)[who], group_id=np.array(group)[who])


def test_three_groups_of_which_one_moves_a_stimulus(tmp_path):
    obs = study([Z] * 12 + [MOVED] * 6, range(18), np.arange(18) // 6)
    result = psiz.analysis.compare_groups(obs.replace(group_labels=["a", "b", "<c>"]))
    assert result.p_value < 0.01 and not result.is_within
    assert result.sizes.to_dict() == {"a": 6, "b": 6, "<c>": 6}
    clear = result.pairs[result.pairs.p_value < 0.05]
    assert len(clear) > 5 and (clear["first"] == "0").mean() > 0.9
    true_effect = np.sqrt(2 / 3 * np.mean((pdist(MOVED) - pdist(Z)) ** 2))
    assert result.effect_size == pytest.approx(true_effect, rel=0.35)
    assert np.linalg.norm(result.maps["<c>"] - result.maps["a"], axis=1).argmax() == 0
    result.save(tmp_path / "groups")
    assert "&lt;c&gt;" in (tmp_path / "groups/report.html").read_text("utf-8")


def test_the_same_people_are_compared_with_themselves():
    own = People.around(Z, 9, 0.6, np.random.default_rng(1)).maps
    obs = study([*own, *own * [1.3, 0.77]], [*range(9)] * 2, [0] * 9 + [1] * 9)
    within = psiz.analysis.compare_groups(obs, n_dim=2)
    strangers = obs.replace(agent_id=obs.agent_id + 9 * obs.group_id)
    assert within.is_within and within.p_value < 0.02
    assert psiz.analysis.compare_groups(strangers, n_dim=2).p_value > within.p_value


def test_people_who_differ_make_no_difference_between_random_groups():
    rng = np.random.default_rng(2)
    obs = People.around(Z, 16, 0.4, rng).triplets(450, rng)
    found = measures.random_groups(obs, n_deal=400, n_fit=5)
    assert found["test"] == pytest.approx(0.05, abs=0.03) and found["weights"] <= 0.2


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"agent_id": None}, "give them an agent_id and a group_id"),
        ({"group_id": None}, "give them an agent_id and a group_id"),
        ({}, r"two or more participants; got .*1 \(1\)"),
    ],
)
def test_groups_need_participants(fields, message):
    with pytest.raises(ValueError, match=message):
        psiz.analysis.compare_groups(study([Z] * 3, range(3), [0, 0, 1]).replace(**fields))


@pytest.mark.slow
def test_colour_vision(data_dir):
    assert psiz.analysis.compare_groups(grids.colours93()).p_value <= 0.001


@pytest.mark.slow
def test_the_report_of_helms_observers(data_dir):
    columns = {"stimuli": ["a", "b"], "agent": "observer"}
    analysis = psiz.report.analyze(*psiz.read(data_dir / "classic/helm.csv", columns=columns))
    assert analysis.groups.p_value < 0.05
    assert "with participants as the units" in analysis.page().render()
    curve, scores = analysis.learning_curve, analysis.scores.iloc[0]
    assert curve.loss.iloc[-1] == pytest.approx(scores.loss)
    assert curve.loss.diff().max() < 0.03 and "It rose" not in analysis.more_trials.reason
    assert f"guessing is {scores.chance_loss - scores.loss:.3f}" in analysis.more_trials.reason
