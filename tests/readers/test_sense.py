"""Readings that make no sense are questioned, honest files are not, and each reading is shown."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import psiz
from psiz.readers import AmbiguityError
from psiz.trials.off_scale import off_scale
from tests.readers.plain import answered, asked, judgments, picks, read_text


def rated(seed, **columns):
    """Ratings from 1 to 7 of all pairs of seven stimuli."""
    frame = pd.DataFrame(combinations("abcdefg", 2), columns=["item1", "item2"])
    return frame.assign(similarity=np.random.default_rng(seed).integers(1, 8, 21), **columns)


def csv(*frames):
    return pd.concat(frames).to_csv(index=False)


def read_files(folder, frames, **options):
    for name, frame in frames.items():
        frame.to_csv(folder / f"{name}.csv", index=False)
    return psiz.read(folder / "*.csv", verbose=False, **options)[0]


@pytest.mark.parametrize("code", [999, 99, -1, -9, -99])
def test_a_code_among_the_ratings(tmp_path, code):
    (frame := rated(0)).loc[11, "similarity"] = code
    assert f"line 13, column 'similarity': '{code}'" in asked(tmp_path, csv(frame)).problem
    assert list(answered(tmp_path, csv(frame)).rating) == list(frame.similarity.drop(11))
    assert code in answered(tmp_path, csv(frame), 1).rating
    assert len(read_text(tmp_path, csv(frame), scale=(-99, 999))) == 21


@pytest.mark.parametrize("strays", [[999, 998, -1], [45], [9] * 30, [16, 17, 18, 19, 20, 21]])
def test_what_is_off_a_scale(strays):
    found = off_scale([*np.tile(range(1, 6), 300), *strays])
    assert (found.is_off.sum(), found.is_off[1500:].all(), *found[1:]) == (len(strays), True, 1, 5)


@pytest.mark.parametrize("n", [50, 2_000])
def test_honest_ratings_are_on_their_scale(n):
    rng = np.random.default_rng(0)
    for rating in [
        rng.integers(-3, 4, n),
        rng.integers(1, 10, n),
        rng.uniform(-1, 1, n).round(1),
        rng.pareto(1, n).round(),
        (100 * rng.beta(0.1, 0.2, n)).round(),
        np.where(rng.random(n) < 0.2, rng.normal(50, 1, n), rng.random(n)),
        np.full(n, 9),
    ]:
        assert not off_scale(rating).is_off.any()


def test_0_and_1_may_be_truth_values(tmp_path):
    text = "resp,s1,s2,s3\n1,0.1,0.2,0.9\n0,0.1,0.7,0.9\n"
    columns = {"query": "s2", "references": ["s1", "s3"], "selected": "resp"}
    assert picks(answered(tmp_path, text, columns=columns)) == [("0.2", "0.1"), ("0.7", "0.9")]
    assert picks(answered(tmp_path, text, 1, columns=columns)) == [("0.2", "0.9"), ("0.7", "0.1")]
    text = "query,left,right,response\n" + "".join(
        f"{n}.5,{n}.6,9.5,1\n{n}.5,9.5,{n}.6,0\n" for n in range(4)
    )
    assert asked(tmp_path, text).option == "responses"
    chose_left = "query,left,right,chose_left\na,b,c,1\nb,a,c,0\n"
    obs = answered(tmp_path, chose_left, columns={"selected": "chose_left"})
    assert picks(obs) == [("a", "b"), ("b", "c")]
    assert picks(answered(tmp_path, "query,ref1,ref2,answer\na,b,c,TRUE\n")) == [("a", "b")]


def test_a_prompt_is_no_query(tmp_path):
    text = "target,option1,option2,option3,choice\nWhich one?,a,b,c,b\nWhich one?,a,d,c,d\n"
    assert [odd for _, odd, _ in judgments(answered(tmp_path, text))] == ["b", "d"]
    assert answered(tmp_path, text, 1).kind == "rank"


def test_ratings_are_no_stimuli_and_no_piles(tmp_path):
    rows = [f"{i} {j} {(i + j) % 5 + 1}" for i, j in combinations(range(6, 20), 2)]
    assert asked(tmp_path, "\n".join(rows), kind="rank").answers[0].options == {"kind": "rate"}
    rows = [
        f"{100 + n},run,{i},{j},{n * 3.25 + 1}"
        for n, (i, j) in enumerate(combinations(range(5), 2))
    ]
    text = "\n".join(["Number,Experiment,Blend1Id,Blend2Id,RatedSimilarity", *rows])
    assert "sort" not in str(asked(tmp_path, text).answers)
    for options in [{}, {"kind": "sort", "agents_in": "columns"}]:
        assert (len(obs := answered(tmp_path, text, **options)), obs.kind) == (10, "rate")


def test_markup_does_not_double_a_stimulus(tmp_path):
    obs = read_text(
        tmp_path, "query,left,right,choice\n<img src='a'>,b,c,b\n<b>b</b>,a,<i>x</i>,a\n"
    )
    assert list(obs.stimulus_labels) == ["<i>x</i>", "a", "b", "c"]


@pytest.mark.parametrize("has_markup", [True, False])
def test_file_names_that_salmon_cut(tmp_path, has_markup):
    files, cut = ["red apple.png", "red plum.png", "fig.png"], ["re", "re", "fig.png"]
    frame = pd.DataFrame([[0, 1, 2, 1], [2, 0, 1, 0]], columns=["head", "left", "right", "winner"])
    for side, ids in list(frame.items()):
        frame[f"{side}_filename"] = np.take(cut, ids)
        if has_markup:
            frame[f"{side}_html"] = [f"<img src='/static/{files[n]}' />" for n in ids]
    names = files if has_markup else "012"
    assert picks(read_text(tmp_path, csv(frame))) == [(names[0], names[1]), (names[2], names[0])]


@pytest.mark.parametrize("column", ["trial_stage", "task", "exp_phase"])
def test_practice_under_other_headings(tmp_path, column):
    obs = read_text(
        tmp_path, csv(rated(0, **{column: "practice"})[:2], rated(1, **{column: "main"}))
    )
    assert len(obs) == 21


def test_small_weights_are_a_question(tmp_path):
    text = csv(rated(0, weight=0.05))
    assert (answered(tmp_path, text).weight == 0.05).all() and (
        answered(tmp_path, text, 1).weight == 1
    ).all()


@pytest.mark.parametrize("column", ["ID", "prolific_id"])
def test_a_constant_worker_does_not_hide_the_participants(tmp_path, column):
    frames = {
        name: rated(n, workerId="debug", **{column: name.upper()}) for n, name in enumerate("pq")
    }
    assert list(read_text(tmp_path, csv(*frames.values())).agent_labels) == ["P", "Q"]
    assert list(
        read_files(tmp_path / ".", {"trials": frames["p"], "q": frames["q"]}).agent_labels
    ) == ["Q", "P"]


def test_a_matrix_filled_many_times(tmp_path):
    text = csv(*(rated(n, vp=f"v{n}") for n in range(3)))
    assert (
        len(answered(tmp_path, text).agent_labels) == 3
        and not answered(tmp_path, text, 1).has_agents
    )
    assert not read_text(tmp_path, text.replace("vp", "block")).has_agents


def test_a_card_sorted_many_times(tmp_path):
    rows = [
        f"{card},{(n + k) % 2},{who}"
        for n, who in enumerate("pqr")
        for k, card in enumerate("abcd")
    ]
    text = "\n".join(["card,pile,who", *rows])
    assert "skip" not in str(asked(tmp_path, text))
    for options in [{}, {"errors": "skip"}]:
        assert list(answered(tmp_path, text, **options).agent_labels) == list("pqr")
    assert len(answered(tmp_path, text, 1, errors="skip")) == 1
    assert list(read_text(tmp_path, text.replace("who", "ID")).agent_labels) == list("pqr")


def test_files_that_name_nobody(tmp_path):
    frames = {"ann": rated(0), "bo": rated(1)}
    obs = read_files(tmp_path, frames)
    assert (
        list(obs.agent_labels) == ["ann", "bo"]
        and "Each file counts as one" in obs.reading.summary()
    )
    assert not read_files(tmp_path, frames, columns={"agent": None}).has_agents
    assert not read_files(tmp_path, {"ann": rated(0)[:10], "bo": rated(0)[10:]}).has_agents


def test_the_same_names_in_two_files(tmp_path):
    rng = np.random.default_rng(0)
    frames = {
        name: pd.DataFrame(
            {"wine": list("abcdef")} | {f"J{n}": rng.integers(3, size=6) for n in range(size)}
        )
        for name, size in [("experts", 3), ("novices", 4)]
    }
    with pytest.raises(AmbiguityError, match="same people") as caught:
        read_files(tmp_path, frames, agents_in="columns")
    apart, same = (
        read_files(tmp_path, frames, agents_in="columns", **x.options) for x in caught.value.answers
    )
    assert (len(apart.agent_labels), list(apart.group_labels)) == (7, list(frames))
    assert len(same.agent_labels) == 4


@pytest.mark.parametrize("columns", [{}, {"participant": "p"}])
def test_a_file_beside_its_copy(tmp_path, columns):
    frames = {"a": rated(0, **columns), "a copy": rated(0, **columns)}
    with pytest.raises(AmbiguityError, match="21 trials") as caught:
        read_files(tmp_path, frames)
    once, twice = (read_files(tmp_path, frames, **x.options) for x in caught.value.answers)
    assert (len(once), len(twice), set(once.reading.left_out["reason"])) == (21, 42, {"copy"})


def test_copies_within_a_file_and_in_a_later_export(tmp_path):
    first, second = (rated(n, participant=f"p{n}", rt=np.arange(21) + 500) for n in range(2))
    plain = first.drop(columns="rt")
    for text in [
        csv(first, second, first),
        csv(plain, plain),
        csv(plain) + csv(second) + csv(plain),
    ]:
        assert len(obs := answered(tmp_path, text)) == 21 * len(obs.agent_labels)
    (tmp_path / "trials.csv").unlink()
    assert (
        len(
            read_files(
                tmp_path, {"may": first, "june": pd.concat([first, second])}, duplicates="drop"
            )
        )
        == 42
    )


def test_honest_files_get_no_question(tmp_path):
    again = [rated(0, participant="p"), rated(1, participant="p")]
    assert (
        len(read_text(tmp_path, csv(*again)))
        == len(read_text(tmp_path, csv(rated(0), rated(1))))
        == 42
    )
    assert list(read_files(tmp_path, {"trials": again[0], "later": again[1]}).agent_labels) == ["p"]
    assert len(read_text(tmp_path, csv(rated(0, condition="practice")))) == 21
    sorts = "subject,grating,distance,plaid\np,1,1,2\nq,1,2,2\n"
    assert len(read_text(tmp_path, sorts, agents_in="rows")) == 2
    rows = [f"{name}.wav,{a},{b},{a}" for name in "abcd" for a, b in combinations("xyz", 2)]
    obs = read_text(tmp_path, "\n".join(["query,left,right,choice", *rows]), verbose=True)
    assert "No query occurs as a reference" in str(obs.reading)


@pytest.mark.parametrize(
    "options",
    [
        {"responses": "boolean"},
        {"triangle": "lower"},
        {"sheet": "x"},
        {"n_select": 1},
        {"answers": "label"},
        {"odd_column": 1},
        {"agents_in": "rows"},
    ],
)
def test_an_option_that_does_not_apply_is_refused(tmp_path, options):
    assert next(iter(options)) in asked(tmp_path, csv(rated(0)), **options).problem
    assert len(answered(tmp_path, csv(rated(0)), **options)) == 21


@pytest.mark.parametrize("listed", ["index,hex\n0,#a\n1,#b\n2,#c\n", "0\t#a\n1\t#b\n2\t#c\n"])
def test_a_table_of_labels(tmp_path, listed):
    (labels := tmp_path / "labels.csv").write_text(listed)
    assert picks(read_text(tmp_path, "0 1 2\n", kind="rank", labels=labels)) == [("#a", "#b")]


@pytest.mark.parametrize(
    "listed", ["word\nx\ny\nz\n", "word,count\nx,5\ny,5\nz,2\n", "id,en,de\n0,x,u\n1,y,v\n2,z,w\n"]
)
def test_labels_under_an_unknown_heading(tmp_path, listed):
    (labels := tmp_path / "labels.csv").write_text(listed)
    assert picks(answered(tmp_path, "0 1 2\n", kind="rank", labels=labels)) == [("x", "y")]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            "pid,query,left,right,choice\np,a,b,c,c\n",
            "'c' was chosen as more like 'a' than 'b'. 1 participant, from the column 'pid'.",
        ),
        (
            "item1,item2,item3,odd\na,b,c,b\n",
            "'b' was the odd one out beside 'a', 'c'. No participant",
        ),
        (
            "item1,item2,distance\na,b,2\nb,c,5\n",
            "'a' and 'b' were rated 2. Ratings run from 2 to 5, and higher means more dissimilar.",
        ),
        (
            "card,pile\na,1\nb,2\nc,2\n",
            "3 stimuli were sorted into 2 piles, of which the largest holds 'b', 'c'.",
        ),
    ],
)
def test_the_reading_is_shown(tmp_path, text, said):
    assert f"In the first trial, {said}" in str(read_text(tmp_path, text).reading)
