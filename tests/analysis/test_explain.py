import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_predict

import psiz
from psiz.analysis import explain
from psiz.catalog import Catalog
from psiz.readers import ReadError
from tests.building import known


def labelled(z, labels=None, **options):
    labels = [f"s{n}" for n in range(len(z))] if labels is None else labels
    return psiz.models.Proxy(known(z, **options).model, Catalog(labels=labels))


@pytest.fixture(scope="module")
def emb():
    return labelled(np.random.default_rng(0).normal(size=(36, 3)))


@pytest.fixture(scope="module")
def table(emb):
    noise = np.random.default_rng(1).normal(size=(3, 36))
    columns = {
        "size": emb.z @ [0.6, 0.8, 0] + 0.2 * noise[0],
        "speed": emb.z @ [0, 0, -5] + noise[1],
        "noise": noise[2],
        "side": np.where(emb.z @ [0.8, -0.6, 0] > 0, "right", "left"),
    }
    return pd.DataFrame(columns, emb.labels)


def test_it_finds_the_attributes_and_their_directions(emb, table):
    found = explain(emb, table)
    assert set(found.significant) == {"size", "speed", "side"}
    assert found.table.p_value["size"] == 0.001 and found.table.r2["noise"] < 0.05
    truth = [[0.6, 0.8, 0], [0, 0, -1], [0.8, -0.6, 0]]
    cosines = np.sum(found.directions.loc[["size", "speed", "side"]].to_numpy() * truth, axis=1)
    assert (cosines > 0.93).all()
    plain = cross_val_predict(LinearRegression(), emb.z, table["size"], cv=36)
    assert found.table.r2["size"] == pytest.approx(r2_score(table["size"], plain), abs=0.005)
    assert 0.7 < found.together.r2 < 0.95 and found.together.p_value == 0.001


@pytest.mark.parametrize(("n", "n_dim"), [(8, 2), (12, 11), (15, 30), (60, 40)])
def test_random_attributes_explain_nothing_in_any_number_of_dimensions(n, n_dim):
    rng = np.random.default_rng(n)
    found = explain(known(rng.normal(size=(n, n_dim))), rng.normal(size=(n, 100)), n_permutation=99)
    assert found.table.r2.mean() < 0 and (found.table.p_value <= 0.05).mean() < 0.11
    assert not found.significant and found.together.r2 < 0.05


def test_the_correction_holds_the_rate_of_any_false_finding():
    rng, emb = np.random.default_rng(0), known(np.random.default_rng(1).normal(size=(12, 2)))
    p = []
    for seed in range(100):
        values = rng.normal(size=(12, 1)) + rng.normal(size=(12, 5))
        values[:3, 0] = np.nan
        p.append(explain(emb, values, n_permutation=19, seed=seed).table.p_corrected.min())
    assert np.mean(np.array(p) <= 0.05) <= 0.1 and 0.35 < np.mean(np.array(p) <= 0.5) < 0.65


def test_turning_or_scaling_the_map_changes_nothing(emb, table):
    turned = labelled(7 * emb.z @ np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0])
    pd.testing.assert_frame_equal(
        explain(turned, table).table, explain(emb, table).table, atol=1e-4
    )


def test_rows_are_matched_by_label_in_any_form(emb, table, tmp_path):
    expected = explain(emb, table, n_permutation=19).table
    mixed = pd.concat([table, table.head(1).set_axis(["other"])]).sample(frac=1, random_state=0)
    mixed.to_csv(tmp_path / "a.csv")
    mixed.rename_axis("word").to_csv(tmp_path / "b.csv", sep=";", decimal=",")
    as_column = table.assign(word=table.index).reset_index(drop=True).sort_values("noise")
    for form in [
        mixed,
        tmp_path / "a.csv",
        tmp_path / "b.csv",
        as_column,
        dict(mixed),
        mixed.rename(index=str.upper),
    ]:
        pd.testing.assert_frame_equal(explain(emb, form, n_permutation=19).table, expected)
    size = table["size"]
    for form in [size.to_numpy(), {"size": list(size)}, size[::-1].to_dict()]:
        assert explain(emb, form).table.r2.item() == expected.r2["size"]


def test_missing_values_and_useless_columns_are_left_out_and_named(emb, table):
    messy = table.assign(same=1, file=[f"{n}.png" for n in range(36)]).iloc[2:]
    messy.loc["s5", "size"] = np.nan
    found = explain(emb, messy)
    assert found.table.n_stimuli.tolist() == [33, 34, 34, 34] and found.table.r2["size"] > 0.9
    assert all(name in found.summary() for name in ["'same'", "'file'", "'s0', 's1'"])


def test_categories_are_scored_by_their_neighbours():
    level = np.arange(48) % 6
    rng = np.random.default_rng(0)
    z = 10 * np.c_[np.cos(level), np.sin(level)] + 0.3 * rng.normal(size=(48, 2))
    found = explain(
        known(z), {"kind": level, "other": rng.permutation(level)}, categories=["kind", "other"]
    )
    kind = found.table.loc["kind"]
    assert (kind.accuracy, kind.chance_accuracy) == (1, pytest.approx(7 / 47))
    assert kind.map_r2 > 0.98 and found.significant == ["kind"] and found.directions.empty
    assert len(found.plot().get_legend().texts) == 6


def test_the_rotated_map_keeps_its_distances_and_follows_the_attributes(emb, table):
    found = explain(emb, table.assign(twin=table["size"] + table.noise / 4))
    rotated = found.rotated()
    assert set(rotated) == {"size", "speed", "side"} and list(rotated.index) == emb.labels
    assert np.allclose(pdist(rotated), pdist(emb.z)) and rotated.speed.corr(table.speed) > 0.95
    assert list(found.rotated(["speed"])) == ["speed", "other_1", "other_2"]
    ax = found.plot(rotate=["speed", "size"])
    assert ax.get_xlabel().startswith("speed") and ax.get_ylabel().startswith("size")
    assert np.allclose(
        ax.collections[-1].get_offsets(), found.rotated(["speed", "size"]).iloc[:, :2]
    )


@pytest.mark.parametrize("kernel", [{"rho": 1.0}, {"attention": [[1, 1, 1], [2, 0.5, 0.5]]}])
def test_axes_that_mean_something_are_not_rotated(emb, table, kernel, tmp_path):
    found = explain(labelled(emb.z, **kernel), table)
    with pytest.raises(ValueError, match="cannot be rotated"):
        found.rotated()
    assert "rotated.csv" not in [path.name for path in found.save(tmp_path)]


def test_a_map_of_one_dimension_is_drawn_too(table, emb):
    found = explain(labelled(emb.z[:, 2:]), table)
    assert found.directions.loc["speed"].item() == -1
    assert "speed" in [tag.get_text() for tag in found.plot().texts]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.reset_index(drop=True), "names none of the stimuli.*'s0'"),
        (lambda t: t.add_prefix("x", axis=0), "names none of the stimuli.*'xs0'"),
        (lambda t: pd.concat([t, t.head(1)]), "'s0' names a stimulus that has an earlier row"),
        (lambda t: t.assign(size=["big", *t["size"][1:]]), "column 'size': 'big' is not a number"),
        (lambda t: t.assign(a=t.index, b=t.index[::-1]), "Name the right one 'label'"),
        (lambda t: t["size"].to_numpy()[1:], "a row for each of the 36 stimuli"),
    ],
)
def test_a_table_that_cannot_be_matched_is_refused(emb, table, change, message):
    with pytest.raises(ReadError, match=message):
        explain(emb, change(table))


def test_row_numbers_never_pass_for_labels_that_count_from_one(emb, table):
    numbered, bare = labelled(emb.z, range(1, 37)), table.reset_index(drop=True)
    for frame in [bare, bare.sort_values("noise"), bare.reset_index(), bare[bare.noise > 0]]:
        with pytest.raises(ReadError):
            explain(numbered, frame)
    assert explain(numbered, bare.assign(id=range(1, 37))[::-1]).table.r2["size"] > 0.9


def test_social_videos_are_laid_out_by_what_raters_saw_in_them(data_dir, monkeypatch):
    monkeypatch.setenv("PSIZ_DATA", str(data_dir))
    obs, catalog = psiz.datasets.load("social-videos")
    emb = psiz.fit(obs.subset(~obs.is_catch), catalog, method="map", n_dim=8, seed=0)
    found = explain(emb, data_dir / "social-videos/annotations.csv")
    assert found.table.r2[["rating-intimacy", "rating-indoor"]].min() > 0.4
    assert "stimulus_set" not in found.significant


@pytest.mark.parametrize(
    ("matrix", "scales", "least_r2"),
    [
        ("morse", "morsescales", {"signal length": 0.85, "signal type": 0.5}),
        ("FaceExp", "FaceScale", {"PU": 0.7, "TS": 0.6}),
    ],
)
def test_the_textbook_readings_of_two_classic_matrices(data_dir, matrix, scales, least_r2):
    read = psiz.read(data_dir / f"classic/{matrix}.csv", higher_means="dissimilar", verbose=False)
    found = explain(psiz.fit(*read), data_dir / f"classic/{scales}.csv")
    assert all(found.table.r2[name] > least for name, least in least_r2.items())
    assert set(found.rotated().columns[:2]) == set(least_r2)
