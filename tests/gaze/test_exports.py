"""Samples in place of fixations, other units, and other names for the columns."""

import numpy as np
import pandas as pd
import pytest

from psiz import gaze
from psiz.readers.errors import AmbiguityError, ReadError

FIXATIONS, BOXES, TRIALS = gaze.simulate(6)
EXPECTED = gaze.read(FIXATIONS, BOXES, TRIALS)


def tobii_export():
    """Sixty samples a second, with two of a saccade after each fixation and some lost."""
    rng = np.random.default_rng(0)
    n_sample = (FIXATIONS["duration"] / 16.7).round().astype(int) + 2
    rows = FIXATIONS.loc[FIXATIONS.index.repeat(n_sample)].reset_index()
    is_saccade = rows.groupby("index").cumcount(ascending=False) < 2
    is_lost = (rows.groupby("index").cumcount() == 2) & (rows["index"] % 7 == 0)
    point = rows[["x", "y"]].mask(is_saccade | is_lost, axis=0)
    noisy = rows[["x", "y"]].mask(is_lost, axis=0) + rng.uniform(-0.5, 0.5, point.shape)
    return pd.DataFrame(
        {
            "Recording timestamp": (rows.index * 16_667),
            "Participant name": rows["participant"],
            "Gaze point X": noisy["x"],
            "Gaze point Y": noisy["y"],
            "Eye movement type": np.where(is_saccade, "Saccade", "Fixation"),
            "Gaze event duration": rows["duration"].mask(is_saccade, 33),
            "Eye movement type index": rows["index"] + 1,
            "Fixation point X": point["x"],
            "Fixation point Y": point["y"],
        }
    )


RAW = {"x": "Gaze point X", "y": "Gaze point Y"}
TYPE, INDEX = "Eye movement type", "Eye movement type index"


def assert_expected(bag):
    for weighting in ("count", "dwell"):
        assert (bag.matrix(weighting) != EXPECTED.matrix(weighting)).nnz == 0


@pytest.mark.parametrize(
    ("dropped", "columns"),
    [([], {}), ([INDEX], {}), ([INDEX, TYPE], {}), ([], RAW), ([INDEX], RAW)],
)
def test_samples_become_the_fixations_that_they_belong_to(dropped, columns, tmp_path):
    tobii_export().drop(columns=dropped).to_csv(tmp_path / "export.tsv", sep="\t", index=False)
    bag = gaze.read(tmp_path / "export.tsv", BOXES, TRIALS, columns=columns, decimal=".")
    assert_expected(bag)
    assert "rows were samples" in str(bag) and "samples" not in str(EXPECTED)


@pytest.mark.parametrize("filler", [0, -1, np.nan])
def test_samples_between_fixations_may_have_a_filler_for_an_index(filler):
    samples = tobii_export()
    samples[INDEX] = samples[INDEX].mask(samples.pop(TYPE) == "Saccade", filler)
    assert_expected(gaze.read(samples, BOXES, TRIALS, columns=RAW))


def test_the_durations_of_single_samples_add_up():
    samples = tobii_export().assign(**{"Gaze event duration": 16.7})
    total = gaze.read(samples, BOXES).dwell.sum()
    assert total == pytest.approx(FIXATIONS["duration"].sum(), rel=0.02)


@pytest.mark.parametrize("jitter, kept", [(0, []), (40, ["Recording timestamp"])])
def test_raw_samples_are_refused(jitter, kept):
    samples = tobii_export()[["Participant name", *RAW.values(), *kept]]
    samples[[*RAW.values()]] += np.random.default_rng(0).normal(0, jitter, (len(samples), 2))
    with pytest.raises(AmbiguityError, match="look like an eye tracker's samples") as asked:
        gaze.read(samples, BOXES, columns=RAW)
    assert (asked.value.option, asked.value.values) == ("rows", ("fixations",))
    bag = gaze.read(samples, BOXES, columns=RAW, rows="fixations")
    assert bag.counts.sum() + bag.n_outside.sum() == len(samples)


def test_a_table_of_events_gives_its_fixations():
    events = tobii_export().drop_duplicates([TYPE, INDEX])
    assert_expected(bag := gaze.read(events, BOXES, columns=RAW))
    assert not bag.n_sample and not bag.n_outside.any()


@pytest.mark.parametrize(
    ("scale", "shift", "who", "message"),
    [
        ([1 / 1000, 1 / 200], 0, "reader", "only a corner"),
        ([1 / 10, 1 / 2], 0, "reader", "only a corner"),
        (1, [-500, -100], "reader", r"Only \d+% of the fixations"),
        ([1 / 1000, 1 / 200], 0, "reader-3", "'reader-3' in .* all fall on one spot"),
    ],
)
def test_coordinates_that_miss_the_text_are_refused(scale, shift, who, message):
    moved, rows = FIXATIONS.copy(), FIXATIONS["participant"].str.startswith(who)
    moved.loc[rows, ["x", "y"]] = moved.loc[rows, ["x", "y"]] * scale + shift
    with pytest.raises(AmbiguityError, match=message) as asked:
        gaze.read(moved, BOXES)
    assert len(gaze.read(moved, BOXES, **asked.value.answers[0].options)) == 6


def test_each_table_may_have_its_own_names():
    fixations = FIXATIONS.rename(columns={"participant": "Subj", "x": "GX", "duration": "ms"})
    columns = {"participant": "Subj", "x": "GX", "duration": "ms"}
    assert_expected(gaze.read(fixations, BOXES, TRIALS, columns=columns))

    boxes = BOXES.rename(columns={"x": "X0", "width": "W", "word": "Wort"})
    trials = TRIALS.rename(columns={"participant": "VP"}).assign(Subj="psychology")
    columns |= {"boxes.x": "X0", "width": "W", "word": "Wort", "trials.participant": "VP"}
    bag = gaze.read(fixations, boxes, trials, columns=columns)
    assert_expected(bag)
    assert list(bag.participant) == list(TRIALS["participant"])


def test_a_missing_column_is_named_with_the_way_to_give_it():
    with pytest.raises(ReadError, match="no column 'dur_ms'"):
        gaze.read(FIXATIONS, BOXES, columns={"duration": "dur_ms"})
    with pytest.raises(ReadError) as asked:
        gaze.read(FIXATIONS, BOXES, TRIALS.rename(columns={"participant": "VP"}))
    assert asked.value.answers[0].options == {"columns": {"trials.participant": ...}}
