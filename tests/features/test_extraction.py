"""Features from pictures and texts. The slow tests run the real networks."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import psiz
from psiz.catalog import Catalog
from psiz.cli import main
from psiz.features.images import open_picture, pictures_of
from tests.features.studies import judge


@pytest.mark.parametrize(
    ("mode", "stored", "seen"),
    [
        ("RGBA", (0, 0, 0, 0), (255, 255, 255)),
        ("LA", (0, 255), (0, 0, 0)),
        ("L", 100, (100, 100, 100)),
        ("I;16", 25_700, (100, 100, 100)),
    ],
)
def test_pictures_look_as_on_a_white_page(tmp_path, mode, stored, seen):
    Image.new(mode, (4, 4), stored).save(tmp_path / "a.png")
    assert open_picture(tmp_path / "a.png").getpixel((0, 0)) == seen


def test_a_picture_is_turned_upright_and_a_corrupt_one_is_named(tmp_path):
    exif, path = Image.Exif(), tmp_path / "photo.jpg"
    exif[0x0112] = 6
    Image.effect_noise((80, 40), 50).save(path, exif=exif)
    assert open_picture(path).size == (40, 80)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(ValueError, match=r"photo\.jpg cannot be read"):
        open_picture(path)


def test_pictures_are_found_by_the_labels(tmp_path):
    for name in ["Robin.JPG", "wren.png", "owl.png", ".owl.png", "notes.txt"]:
        (tmp_path / name).touch()
    found = pictures_of(Catalog(labels=["img/wren.png", "robin"]), tmp_path)
    assert [file.name for file in found] == ["wren.png", "Robin.JPG"]
    with pytest.raises(ValueError, match="no picture named after 'crow'"):
        pictures_of(Catalog(labels=["owl", "crow"]), tmp_path)


def test_bad_input_is_refused_before_any_download(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"gone\.png"):
        psiz.features.from_images([tmp_path / "gone.png"])
    with pytest.raises(ValueError, match="holds pictures"):
        psiz.features.from_images(tmp_path)
    with pytest.raises(ValueError, match="no text for 'b'"):
        psiz.features.from_text({"a": "a cat", "b": None})


@pytest.mark.slow
def test_texts(tmp_path):
    texts = ["a kitten sleeps on the sofa", "tax law", "a cat naps", "rules of taxation " * 300]
    table = psiz.features.from_text(texts)
    assert (np.argsort(table @ table.T, axis=1)[:, -2] == [2, 3, 0, 1]).all()
    pd.DataFrame({"label": [*"abab"], "text": texts}).to_csv(tmp_path / "texts.csv", index=False)
    with pytest.raises(SystemExit, match="0"):
        main(["features", str(tmp_path / "texts.csv"), "--out", str(tmp_path / "x.csv")])
    means = pd.read_csv(tmp_path / "x.csv", index_col="label")
    np.testing.assert_allclose(means.loc["a"], table[::2].mean(), atol=1e-4)
    with pytest.raises(ValueError, match="model must be a folder"):
        psiz.features.from_text(texts, tmp_path)


@pytest.mark.slow
def test_a_folder_of_pictures_and_a_file_of_judgments_make_a_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pictures").mkdir()
    colors = np.random.default_rng(0).integers(256, size=(30, 2))
    for n, (red, blue) in enumerate(colors):
        Image.new("RGB", (40, 30), (red, 128, blue)).save(f"pictures/s{n}.png")
    judge(colors / 40, 1000).save("trials.hdf5")
    line = "fit trials.hdf5 --features pictures --n-dim 2 --out r"
    with pytest.raises(SystemExit, match="0"):
        main(line.split())
    assert pd.read_csv("r/unjudged-scores.csv").model[0] > 0.7
    emb = psiz.load("r")
    Image.open("pictures/s3.png").save("copy.png")
    more = emb.place(psiz.features.from_images(["copy.png"]))
    assert "facebook/dinov2-small" in emb.features
    assert "s3" in list(more.neighbors("copy.png", 3).neighbor)
