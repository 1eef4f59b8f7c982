"""Each reader gives back what was written however it was saved, and names a damaged file.

A study is drawn from a seed, as its tables, a function that reads them, and the truth.
"""

import json
import warnings
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import psiz
from tests.readers.plain import judgments
from tests.stress.files import HABITS, LABELS, Habits, damaged

PEOPLE = ["07", "7", "Zoë"]
PLAIN = Habits("text", ",", "utf-8", "\n", 0, False, [], False, False)
LACKS = ["no pairs", "No choice set", "needs a column of durations"]  # in what is left of a file
REPEATABLE = HABITS.filter(lambda habits: habits.container != "xlsx")  # which holds the time


def some(rng, n, among=LABELS):
    return [among[i] for i in rng.permutation(len(among))[:n]]


def screens(rng, width):
    return [(PEOPLE[n % 3], some(rng, width)) for n in range(rng.integers(6, 15))]


def number(rng):
    return int(rng.integers(-400, 4000)) / 4


def reader(**options):
    return lambda path: Counter(judgments(psiz.read(path, verbose=False, **options)[0]))


def choices(header, row, **options):
    """Triplets, where `row` lays out the participant, query, two references and the choice."""

    def study(rng):
        trials = [(who, *shown, int(rng.integers(2))) for who, shown in screens(rng, 3)]
        truth = [(w, q, ((a, b)[c],), frozenset([(b, a)[c]])) for w, q, a, b, c in trials]
        rows = [header.split(), *(row(*trial) for trial in trials)]
        return [rows], reader(**options), Counter(truth)

    return study


def by_label(who, query, left, right, choice):
    return [who, query, left, right, (left, right)[choice]]


def odd_one_out(rng):
    trials = [(who, shown, shown[rng.integers(4)]) for who, shown in screens(rng, 4)]
    trials.append(("7", LABELS[3:7], "NA"))  # in the last column alone, NA would be R's padding
    rows = [[who, *shown, odd] for who, shown, odd in trials]
    truth = [(who, odd, frozenset(shown) - {odd}) for who, shown, odd in trials]
    header = ["participant", *(f"stimulus_{n}" for n in range(1, 5)), "odd"]
    return [[header, *rows]], reader(), Counter(truth)


def ratings(rng):
    rows = [[who, *pair, number(rng)] for who, pair in screens(rng, 2)]
    truth = [(who, frozenset(pair), rating) for who, *pair, rating in rows]
    return [[["participant", "item1", "item2", "similarity"], *rows]], reader(), Counter(truth)


def matrix(rng):
    labels = some(rng, rng.integers(4, 8))
    rated = {frozenset(pair): number(rng) for pair in combinations(labels, 2)}
    rows = [[a, *(rated.get(frozenset([a, b]), 0.0) for b in labels)] for a in labels]
    truth = [(None, *item) for item in rated.items()]
    return [[["", *labels], *rows]], reader(higher_means="dissimilar"), Counter(truth)


def sorts(rng):
    cards, names = some(rng, 8), some(rng, 3, ["1", "2", "3", "tall", "très plat"])
    piles = {who: dict(zip(cards, some(rng, 8, names * 3), strict=True)) for who in PEOPLE}
    truth = [
        (who, frozenset(frozenset(c for c in cards if of[c] == name) for name in names))
        for who, of in piles.items()
    ]
    return cards, piles, truth


def long_sort(rng):
    cards, piles, truth = sorts(rng)
    rows = [[who, card, piles[who][card]] for card in cards for who in PEOPLE]
    return [[["participant", "card", "pile"], *rows]], reader(), Counter(truth)


def wide_sort(rng):
    cards, piles, truth = sorts(rng)
    rows = [[card, *(piles[who][card] for who in PEOPLE)] for card in cards]
    header = ["card", *(f"P{n}" for n in range(3))]
    truth = [(name, sort) for name, (_, sort) in zip(header[1:], truth, strict=True)]
    return [[header, *rows]], reader(agents_in="columns"), Counter(truth)


def arrangements(rng):
    shown = some(rng, 6)
    places = {who: [(name, number(rng), number(rng)) for name in shown] for who in PEOPLE}
    return places, [(who, frozenset(own)) for who, own in places.items()]


def long_arrangement(rng):
    places, truth = arrangements(rng)
    rows = [[who, *place] for who, own in places.items() for place in own]
    return [[["participant", "stimulus", "x", "y"], *rows]], reader(), Counter(truth)


def napping(rng):
    places, truth = arrangements(rng)
    rows = [[a[0], *a[1:], *b[1:], *c[1:]] for a, b, c in zip(*places.values(), strict=True)]
    truth = [(str(n), own) for n, (_, own) in enumerate(truth, 1)]
    return [[["product", "X1", "Y1", "X2", "Y2", "X3", "Y3"], *rows]], reader(), Counter(truth)


def quadruplets(rng):
    rows = [[who, *shown, 1 + n % 2] for n, (who, shown) in enumerate(screens(rng, 4))]
    pairs = [(row[0], [frozenset(row[1:3]), frozenset(row[3:5])], row[5]) for row in rows]
    truth = [(who, both[alike - 1], both[2 - alike]) for who, both, alike in pairs]
    header = ["participant", *(f"stimulus_{n}" for n in range(1, 5)), "more_alike_pair"]
    return [[header, *rows]], reader(), Counter(truth)


def objects(rng):
    return [[name, number(rng), ["red", "bleu ciel"][n % 2]] for n, name in enumerate(some(rng, 8))]


def preference_pairs(rng):
    def read(*paths):
        data = psiz.preference.read(*paths)
        ids = data.features.index.to_numpy()
        return data.features.reset_index().to_numpy().tolist(), ids[data.listed].tolist()

    rows = objects(rng)
    pairs = [some(rng, 2, [row[0] for row in rows]) for _ in range(9)]
    return [[["id", "size", "color"], *rows], [["winner", "loser"], *pairs]], read, (rows, pairs)


def preference_ratings(rng):
    def read(path):
        data = psiz.preference.read(path)
        return data.features.reset_index().assign(rating=data.ratings).to_numpy().tolist()

    rows = [[*row, number(rng)] for row in objects(rng)]
    return [[["id", "size", "color", "rating"], *rows]], read, rows


def preference_choices(rng):
    def read(path):
        data = psiz.preference.read(path)
        return data.features.to_numpy()[data.listed, 0].tolist()

    sets = [some(rng, 3, [number(rng) + 2000 * n for n in range(3)]) for _ in range(5)]
    rows = [[n, price, int(price == one[0])] for n, one in enumerate(sets) for price in sorted(one)]
    truth = [[one[0], other] for one in sets for other in sorted(one[1:])]
    return [[["choice set", "price", "chosen"], *rows]], read, truth


def gaze(rng):
    def read(*paths):
        bag = psiz.gaze.read(*paths)
        dwell, words = bag.matrix("dwell").tocoo(), bag.vocabulary["word"].to_numpy()
        places = zip(bag.participant[dwell.row], words[dwell.col], strict=True)
        return dict(zip(places, dwell.data, strict=True))

    words, looks, truth = some(rng, 5), [], Counter()
    for n in range(20):
        who, word, duration = PEOPLE[n % 3], int(rng.integers(5)), abs(number(rng)) + 1
        looks.append([who, 100 * word + 40.25, 10.5, duration])
        truth[who, words[word]] += duration
    boxes = [[word, 100.0 * n, 0.0, 90.5, 20.0] for n, word in enumerate(words)]
    headers = ["participant", "x", "y", "duration"], ["word", "x", "y", "width", "height"]
    return [[headers[0], *looks], [headers[1], *boxes]], read, dict(truth)


def evaluation(rng):
    def read(path):
        return psiz.evaluation.read_trials(path).to_numpy().tolist()

    rows = [
        [who, n, "pets", "a;b/c;d", "None|NA|café", "single-choice", answer]
        for n, (who, _) in enumerate(screens(rng, 1))
        for answer in some(rng, 1, ["None", "NA", "café"])
    ]
    header = ["id", "sequence", "domain", "task", "choices", "response_type", "response"]
    return [[header, *rows]], read, rows


STUDIES = {
    "rank sheet": choices("participant query reference_1 reference_2 choice_1", by_label),
    "Salmon": choices("puid head_filename left_filename right_filename winner_filename", by_label),
    "NEXT": choices(
        "participant_uid target_center target_left target_right target_winner", by_label
    ),
    "tripletTools": choices("worker_id center left right answer", by_label),
    "own names": choices(
        "who top nw ne best",
        by_label,
        columns={"agent": "who", "query": "top", "references": ["nw", "ne"], "selected": "best"},
    ),
    "winner and loser": choices(
        "subject head winner loser", lambda w, q, a, b, c: [w, q, (a, b)[c], (b, a)[c]]
    ),
    "jsPsych": choices(
        "subject stimulus choices response", lambda w, q, a, b, c: [w, q, json.dumps([a, b]), c]
    ),
    "odd one out": odd_one_out,
    "ratings": ratings,
    "matrix": matrix,
    "long sort": long_sort,
    "wide sort": wide_sort,
    "long arrangement": long_arrangement,
    "napping": napping,
    "quadruplets": quadruplets,
    "preference pairs": preference_pairs,
    "preference ratings": preference_ratings,
    "preference choices": preference_choices,
    "gaze": gaze,
    "evaluation": evaluation,
}


def saved(folder, tables, habits):
    return [habits.save(folder / f"table-{n}", rows) for n, rows in enumerate(tables)]


@pytest.mark.parametrize("name", STUDIES)
@settings(max_examples=15)
@given(st.integers(0, 9999), HABITS)
def test_what_was_written_is_read(tmp_path_factory, name, seed, habits):
    tables, read, truth = STUDIES[name](np.random.default_rng(seed))
    assert read(*saved(tmp_path_factory.getbasetemp(), tables, habits)) == truth


def assert_reads_or_names(read, paths):
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        try:
            read(*paths)
        except ValueError as error:
            is_named = any(path.name in str(error) for path in paths)
            assert is_named or any(lack in str(error) for lack in LACKS), error


@pytest.mark.parametrize("name", STUDIES)
@settings(max_examples=15)
@given(st.just(PLAIN) | REPEATABLE, st.data())
def test_a_damaged_table_is_read_or_named(tmp_path_factory, name, habits, data):
    tables, read, _ = STUDIES[name](np.random.default_rng(0))
    paths = saved(tmp_path_factory.getbasetemp(), tables, habits)
    path = data.draw(st.sampled_from(paths))
    path.write_bytes(data.draw(damaged(path.read_bytes())))
    assert_reads_or_names(read, paths)


@pytest.mark.parametrize("name", ["answers.sqlite", "jspsych.json"])
@given(st.data())
def test_a_damaged_online_study_is_read_or_named(tmp_path_factory, name, data):
    sample = Path(__file__).parents[1] / "formats" / "study-1" / name
    (path := tmp_path_factory.mktemp("study") / name).write_bytes(
        data.draw(damaged(sample.read_bytes()))
    )
    assert_reads_or_names(psiz.read, [path])


@pytest.mark.parametrize("odd_column", [None, 1, 2, 3])
@given(st.integers(0, 9999), st.sampled_from(["%d", "%.18e", "npy"]), st.sampled_from(" ,\t"))
def test_bare_columns(tmp_path_factory, odd_column, seed, form, separator):
    ids = np.argsort(np.random.default_rng(seed).random((7, 12)))[:, :3]
    path = tmp_path_factory.getbasetemp() / "bare.npy"
    np.save(path, ids) if form == "npy" else np.savetxt(path, ids, form, separator)
    obs, catalog = psiz.read(
        path, kind="oddoneout" if odd_column else "rank", odd_column=odd_column
    )
    found = np.array(catalog.labels, int)[obs.stimulus_set]
    np.testing.assert_array_equal(np.sort(found), np.sort(ids))
    if odd_column:
        np.testing.assert_array_equal(found[:, -1], ids[:, odd_column - 1])
    else:
        np.testing.assert_array_equal(found, ids)


@given(st.data())
def test_a_damaged_export_is_read_or_named(tmp_path_factory, data_dir, data):
    folder = data_dir / "exports"
    name = data.draw(st.sampled_from(["next_participants.json", "psiz_sequence_a.json"]))
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(data.draw(damaged((folder / name).read_bytes())))
    assert_reads_or_names(reader(), [path])
