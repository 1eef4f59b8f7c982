"""Setting a study up, and the lists that its participants get."""

import re
from collections import Counter
from itertools import combinations

import numpy as np
import pytest

import psiz
from psiz.cli import main
from psiz.collect.study import OnlineStudy
from tests.collect.studies import COLORS, WORDS, edit, make_study, pictures

DESIGNS = ["triplets", "8-rank-2", "5-choose-2", "odd-one-out", "quadruplet", "rate"]


def test_a_new_study_copies_its_stimuli_and_is_never_replaced(tmp_path, capsys):
    source = pictures(tmp_path / "pictures")
    (source / "birds").mkdir()
    (source / "birds" / "wren.PNG").write_bytes((source / "hue 0.png").read_bytes())
    for stray in ["Thumbs.db", "._hue 1.png", "notes.txt"]:
        (source / stray).write_text("no picture")
    command = ["collect", "new", str(tmp_path / "a/b"), "--stimuli", str(source)]
    for status in "01":
        with pytest.raises(SystemExit, match=status):
            main([*command, "--design", "8-rank-2"])
    assert re.search("13 image stimuli.*not an empty folder", "".join(capsys.readouterr()), re.S)
    study = OnlineStudy.open(tmp_path / "a/b")
    assert study.stimuli.labels == ["birds/wren.PNG", *COLORS] and study.settings.n_trial == 66


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cut.png", b"\x89PNG\r\n", r"cut\.png is not a picture"),
        ("empty.jpg", b"", "is empty"),
        ("scan.tiff", b"II", "cannot show. Convert"),
        ("song.mp3", b"ID3", r"mixes .*song\.mp3"),
    ],
)
def test_stimuli_that_would_stop_a_participant_are_refused(tmp_path, name, content, message):
    (pictures(tmp_path / "pictures") / name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        psiz.collect.new(tmp_path / "study", tmp_path / "pictures")
    assert [path.name for path in tmp_path.iterdir()] == ["pictures"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_words_keep_their_spelling(tmp_path, encoding):
    (tmp_path / "words.txt").write_text("\r\n".join([*WORDS, "", ""]), encoding, newline="")
    assert psiz.collect.new(tmp_path / "study", tmp_path / "words.txt").stimuli.labels == WORDS


@pytest.mark.parametrize(
    ("design", "changes", "message"),
    [
        ("triplets", {"n_trial": "ten"}, "n_trial must be a whole number"),
        ("triplets", {"n_trial": 2000, "n_catch": 1}, "at most 2,000"),
        ("triplets", {"more": 'nxet = "Weiter"'}, "Did you mean 'next'"),
        ("triplets", {"more": "n_trial = 5"}, "above the first section"),
        ("triplets", {"more": "title"}, r"line \d+|end of document"),
        ("triplets", {"more": '[conditions.a]\nconsent = "x"'}, "never be shown"),
        ("triplets", {"completion_address": "javascript:alert(1)"}, "must start with https"),
        ("triplets", {"condition_parameter": "group"}, r"no \[conditions"),
        ("triplets", {"random_share": 0}, "random_share"),
        ("triplets", {"format_version": 2}, "Upgrade psiz"),
        ("triplets", {"design": "20-rank-2"}, "21 different stimuli"),
        ("rate", {"selection": "active"}, "not for rate"),
        ("rate", {"scale": [0, 100]}, "scale must be"),
        ("sort", {"n_catch": 1}, "n_catch must be 0"),
    ],
)
def test_a_wrong_setting_is_named_with_its_file(tmp_path, design, changes, message):
    edit(folder := make_study(tmp_path, design), **changes)
    with pytest.raises(ValueError, match=rf"study\.toml: .*({message})"):
        OnlineStudy.open(folder)


def test_deleted_settings_take_their_defaults_but_no_code_is_made_up(tmp_path):
    folder = make_study(tmp_path)
    (folder / "study.toml").write_text('format_version = 1\ndesign = "rate"', "utf-8-sig")
    settings = OnlineStudy.open(folder).settings
    assert (settings.n_trial, settings.completion_code) == (45, "") and settings.wording["lowest"]


@pytest.mark.parametrize("n_stimuli", [2, 5, 10])
def test_by_default_each_pair_of_a_small_set_is_rated_once(tmp_path, n_stimuli):
    (tmp_path / "words.txt").write_text("\n".join(WORDS[:n_stimuli]), "utf-8")
    study = psiz.collect.new(tmp_path / "study", tmp_path / "words.txt", "rate")
    pairs = [sorted(x) for phase, x in study.deal(np.random.default_rng(0)) if phase == "main"]
    assert sorted(pairs) == [*map(list, combinations(range(n_stimuli), 2))]


def test_a_deck_too_large_for_a_screen_is_refused(tmp_path):
    with pytest.raises(ValueError, match="as in '30-sort'"):
        make_study(tmp_path, "sort", [f"word {n}" for n in range(201)])


@pytest.mark.parametrize("design", DESIGNS)
def test_each_list_is_balanced_and_has_its_catch_trials(tmp_path, design):
    study = OnlineStudy.open(make_study(tmp_path, design, n_trial=23, n_practice=2, n_catch=3))
    rng, places = np.random.default_rng(0), Counter()
    for _ in range(30):
        trials = study.deal(rng)
        assert Counter(phase for phase, _ in trials[2:]) == {"main": 23, "catch": 3}
        counts = Counter(n for phase, shown in trials if phase == "main" for n in shown)
        assert len(counts) == 10 and max(counts.values()) - min(counts.values()) <= 1
        for phase, shown in trials:
            assert (len(set(shown)) < len(shown)) == (phase == "catch")
            places.update(n for n, each in enumerate(shown) if shown.count(each) > 1)
    assert len(places) == study.task.n_shown
