import json

import pytest

from psiz.catalog import Catalog, load_catalog


def test_labels_files_and_classes_in_any_script_survive_saving(tmp_path):
    catalog = Catalog(
        [2, 0, 1], ["图/c.png", "a.png", "ü.png"], [1, 0, 0], {0: "птица", 1: "鸟"}, labels=[*"γαβ"]
    )
    catalog.save(tmp_path / "catalog.hdf5")
    loaded = load_catalog(tmp_path / "catalog.hdf5")
    assert loaded.labels == [*"αβγ"]
    assert loaded.filepath() == ["a.png", "ü.png", "图/c.png"]
    assert [loaded.class_label[c] for c in loaded.class_id()] == ["птица", "птица", "鸟"]


def test_labels_fall_back_on_paths_then_indices():
    by_path = Catalog([0, 1, 2], ["x/a.png", "y/a.png", "y/b.png"])
    assert by_path.has_labels
    assert by_path.short_labels == ["x/a.png", "y/a.png", "b"]
    assert not Catalog([0, 1]).has_labels
    assert Catalog([0, 1, 2]).subset([2, 0]).labels == ["2", "0"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"stimulus_id": [0, 2]}, "lacks 1"),
        ({"labels": ["a", "a"]}, "repeated"),
        ({"labels": ["a", "b"], "class_id": [0]}, "class_id must be 1-D with the length"),
        ({}, "needs labels"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        Catalog(**arguments)


def test_the_originals_file_loads_whole(data_dir):
    folder = data_dir / "psiz-files"
    stored = json.loads((folder / "expected.json").read_text())["catalog.hdf5"]["datasets"]
    stored = {name: dataset["values"] for name, dataset in stored.items()}
    catalog = load_catalog(folder / "catalog.hdf5")
    assert catalog.filepath() == stored["stimulus_filepath"]
    assert catalog.class_id().tolist() == stored["class_id"]
    names = zip(stored["class_map_class_id"], stored["class_map_label"], strict=True)
    assert catalog.class_label == dict(names)
