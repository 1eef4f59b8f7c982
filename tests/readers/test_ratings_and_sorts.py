from collections import Counter

import numpy as np
import pandas as pd
import pytest

import psiz
from psiz.readers import AmbiguityError, MixedKindsError, ReadError
from tests.readers.plain import counted, judgments, left_out, piles, read_text

PAIRS = {"ab": 1, "ac": 2, "bc": 0, "ad": 4, "bd": 5, "cd": 6.5}
EXPECTED = Counter((None, frozenset(pair), rating) for pair, rating in PAIRS.items())
FULL = ",a,b,c,d\na,9,1,2,4\nb,1,9,0,5\nc,2,0,9,6.5\nd,4,5,6.5,9\n"
LOWER = ",a,b,c,d\na,,,,\nb,1,,,\nc,2,0,,\nd,4,5,6.5,\n"
MATRICES = {
    "full": FULL,
    "lower": LOWER,
    "titled": "Exported: today\nBy: lab\n\n" + LOWER,
    "sep line": "sep=,\n" + LOWER,
    "header in capitals": LOWER.replace(",a,b,c,d", ",A,B,C,D"),
    "ragged": ",a,b,c,d\na\nb,1\nc,2,0\nd,4,5,6.5\n",
    "trimmed lower": "word,a,b,c\nb,1,,\nc,2,0,\nd,4,5,6.5\n",
    "trimmed upper": ",b,c,d\na,1,2,4\nb,-,0,5\nc,-,-,6.5\n",
    "rows in another order": ",a,b,c,d\nd,4,5,6.5,9\na,9,1,2,4\nc,2,0,9,6.5\nb,1,9,0,5\n",
    "decimal commas": FULL.replace(",", ";").replace(".", ","),
    "R": FULL[1:].replace(",", " "),
    "header only": "a,b,c,d\n9,1,2,4\n1,9,0,5\n2,0,9,6.5\n4,5,6.5,9\n",
}
BARE = {
    "full": "9,1,2,4\n1,9,0,5\n2,0,9,6.5\n4,5,6.5,9\n",
    "blank diagonal": ",1,2,4\n1,,0,5\n2,0,,6.5\n4,5,6.5,\n",
    "lower": "9\n1 9\n2 0 9\n4 5 6.5 9\n",
    "lower without a diagonal": "1\n2,0\n4,5,6.5\n",
    "upper without a diagonal": ",1,2,4\n,,0,5\n,,,6.5\n,,,\n",
    "numbered by pandas": ",0,1,2,3\n0,9,1,2,4\n1,1,9,0,5\n2,2,0,9,6.5\n3,4,5,6.5,9\n",
    "three columns": "0 1 1\n0 2 2\n1 2 0\n0 3 4\n1 3 5\n2 3 6.5\n",
}


@pytest.mark.parametrize("form", MATRICES)
def test_every_form_of_a_matrix_counts_each_pair_once(tmp_path, form):
    obs = read_text(tmp_path, MATRICES[form], higher_means="similar")
    assert counted(obs) == EXPECTED and not left_out(obs)


@pytest.mark.parametrize("form", BARE)
def test_matrices_without_labels(tmp_path, form):
    obs = read_text(tmp_path, BARE[form], higher_means="similar", labels=list("abcd"))
    assert counted(obs) == EXPECTED


def test_a_matrix_in_memory(tmp_path):
    (tmp_path / "m.csv").write_text(FULL)
    frame = pd.read_csv(tmp_path / "m.csv", index_col=0)
    for source in [frame, frame.to_numpy(), frame.where(np.tri(4, k=-1, dtype=bool)).to_numpy()]:
        assert (
            counted(psiz.read(source, higher_means="similar", labels=list("abcd"))[0]) == EXPECTED
        )


def test_an_asymmetric_matrix_keeps_both_orders(tmp_path):
    obs = read_text(tmp_path, ",a,b,c\na,,1,2\nb,3,,\nc,2,5,\n", higher_means="dissimilar")
    assert (sorted(obs.rating), obs.higher_means) == ([1, 2, 2, 3, 5], "dissimilar")
    assert obs.reading.left_out[["line", "column"]].to_numpy().tolist() == [[3, "c"]]


def test_a_triangle_of_zeros_is_a_question(tmp_path):
    text = ",a,b,c,d\na,0,0,0,0\nb,1,0,0,0\nc,2,0,0,0\nd,4,5,6.5,0\n"
    with pytest.raises(AmbiguityError, match="triangle='lower' or triangle='both'"):
        read_text(tmp_path, text, higher_means="similar")
    assert counted(read_text(tmp_path, text, higher_means="similar", triangle="lower")) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FULL.replace("\nc,", "\nsea,"), "only the rows have 'sea' and only the columns have 'c'"),
        (FULL + "Total,16,15,17.5,24.5\n", "only the rows have 'Total'"),
        (FULL.replace("\nc,", "\nb,"), "line 4.*'b' names an earlier row"),
        (LOWER.replace("2,0", "2,far"), "line 4, column 'b': 'far' is not a number"),
        ("1\n2,0\n4,5,6.5\n", "3 or 4 stimuli"),
        ("1,2,3,4\n5,6,7,8\n", "no matrix"),
    ],
)
def test_faulty_matrices(tmp_path, text, message):
    with pytest.raises(ReadError, match=message):
        read_text(tmp_path, text, higher_means="similar")


def test_the_direction_of_a_scale(tmp_path):
    text = "participant,trial,stimulus_1,stimulus_2,{}\np,1,a,b,0\np,2,b,a,3\n"
    for name, direction in [("similarity", "similar"), ("Dissimilarity", "dissimilar")]:
        obs = read_text(tmp_path, text.format(name))
        assert (obs.higher_means, obs.reading.options["higher_means"]) == (direction, direction)
    for ambiguous in [text.format("response"), text.format("rating"), FULL]:
        with pytest.raises(AmbiguityError, match="higher_means='similar' or"):
            read_text(tmp_path, ambiguous)


def test_a_stated_scale(tmp_path):
    text = "word1,word2,similarity\na,b,2\nb,c,9\n"
    assert read_text(tmp_path, text, scale=(1, 10)).rating_scale.n_level == 10
    with pytest.raises(ReadError, match=r"line 3, column 'similarity': '9' is off the scale"):
        read_text(tmp_path, text, scale=(1, 7))


def test_a_filled_in_sort_sheet(tmp_path):
    rows = [
        "p,1,c,Tall",
        "p,1,a,x",
        "p,1,b,tall",
        "p,2,a,1",
        "q,1,a,1",
        "p,2,d,1",
        "p,2,b,",
        "p,2,c,2",
    ]
    obs = read_text(tmp_path, "\n".join(["participant,trial,stimulus,pile", *rows]))
    assert judgments(obs) == [("p", piles("bc", "a")), ("p", piles("ad", "c"))]
    assert obs.stimulus_set[0].tolist() == [2, 0, 1] and obs.position[0].tolist() == [0, 1, 2]
    assert left_out(obs) == [(6, "only card"), (8, "no response")]


def test_a_trial_column_that_counts_cards_does_not_split_the_sort(tmp_path):
    obs = read_text(tmp_path, "subject,trial,item,group\np,1,a,1\np,2,b,1\np,3,c,2\n")
    assert judgments(obs) == [("p", piles("ab", "c"))]


def test_a_card_in_two_piles(tmp_path):
    with pytest.raises(ReadError, match="line 4, column 'card': 'a' is already in a pile"):
        read_text(tmp_path, "user,card,pile\np,a,1\np,b,1\np,a,2\n")


def test_wide_sorts_either_way_round(tmp_path):
    frame = pd.DataFrame({"p": [1, 1, 2, 2], "q": [5, 7, 5, 7], "r": [1, 1, 1, 2]}, list("abcd"))
    expected = [("p", piles("ab", "cd")), ("q", piles("ac", "bd")), ("r", piles("abc", "d"))]
    assert judgments(read_text(tmp_path, frame.to_csv(), agents_in="columns")) == expected
    assert judgments(psiz.read(frame.T, agents_in="rows")[0]) == expected
    with_ids = frame.reset_index(names="card").to_csv()
    obs = read_text(tmp_path, with_ids, agents_in="columns", columns={"stimulus": "card"})
    assert judgments(obs) == expected
    numbered = frame.set_axis([1, 2, 3], axis=1).to_csv()
    assert list(read_text(tmp_path, numbered, agents_in="columns").agent_labels) == list("123")
    for options, asked in [({}, "kind"), ({"kind": "sort"}, "agents_in")]:
        with pytest.raises(AmbiguityError) as caught:
            read_text(tmp_path, frame.to_csv(), **options)
        assert caught.value.option == asked
    with pytest.raises(ReadError, match=r"line 6.*row of totals"):
        read_text(tmp_path, frame.to_csv() + "Total,6,24,5\n", agents_in="columns")


SORTS = pd.DataFrame(
    {"p": list("112233"), "q": list("121212"), "r": list("111222"), "s": ["tall", "flat"] * 3},
    list("abcdef"),
)
REMARKS = {
    "one remark": ["", "hard to see", "", "", "", ""],
    "all alike": ["checked"] * 6,
    "all different": [f"photo {n}" for n in range(6)],
}


@pytest.mark.parametrize("agents_in", ["columns", "rows"])
@pytest.mark.parametrize("cells", REMARKS)
def test_remarks_are_neither_a_participant_nor_a_card(tmp_path, agents_in, cells):
    def read(**more):
        noted = frame.assign(**{name: REMARKS[cells][: len(frame)]})
        return read_text(tmp_path, noted.to_csv(), agents_in=agents_in, **more)

    frame = SORTS if agents_in == "columns" else SORTS.T
    expected = judgments(read_text(tmp_path, frame.to_csv(), agents_in=agents_in))
    assert len(expected) == 4
    for name in ["Remarks", "notes", ""]:
        assert judgments(obs := read()) == expected
        assert f"not read: '{name or 'unnamed'}" in obs.reading.summary()
    name = "Sonstiges"
    with pytest.raises(ReadError, match=r"column 'Sonstiges'.* does not look like piles"):
        read()
    assert judgments(read(columns={"pile": list(frame.columns)})) == expected
    assert judgments(read(drop={name: "pilot"})) == expected


def test_a_card_may_be_called_notes_or_be_alone_in_every_sort(tmp_path):
    frame = SORTS.T[:3].rename(columns={"a": "Notes"}).assign(g=list("433"))
    obs = read_text(tmp_path, frame.to_csv(), agents_in="rows")
    assert sorted(obs.stimulus_labels) == ["Notes", *"bcdefg"]


def test_what_describes_participants_is_no_card(tmp_path):
    obs = read_text(tmp_path, SORTS.T.assign(Age=[23, 31, 23, 50]).to_csv(), agents_in="rows")
    assert list(obs.stimulus_labels) == list("abcdef")
    with pytest.raises(ReadError, match="column 'condition'"):
        read_text(tmp_path, SORTS.T.assign(condition=[1, 2, 1, 2]).to_csv(), agents_in="rows")
    with pytest.raises(ReadError, match=r"line 8.*row of remarks"):
        read_text(tmp_path, SORTS.to_csv() + "Comments,easy,slow,,bored\n", agents_in="columns")


def test_a_weight_above_one_may_be_a_measurement(tmp_path):
    text = "word1,word2,similarity,weight\na,b,2,1\nb,c,5,{}\n"
    assert list(read_text(tmp_path, text.format(0.5)).weight) == [1, 0.5]
    with pytest.raises(ReadError, match=r"line 3, column 'weight': '72' is above 1"):
        read_text(tmp_path, text.format(72))
    for column, weights in [("weight", [1, 72]), (None, [1, 1])]:
        obs = read_text(tmp_path, text.format(72), columns={"weight": column})
        assert list(obs.weight) == weights


def test_pile_names_as_people_type_them(tmp_path):
    text = "p,card,q\n1,a,Tall\n\uff11,b,flat\n2,c,tall.\n2.,d,flat\n1,e,flat\n"
    expected = [("p", piles("abe", "cd")), ("q", piles("ac", "bde"))]
    assert judgments(read_text(tmp_path, text, agents_in="columns")) == expected


def test_times_that_are_no_numbers_are_named(tmp_path):
    obs = read_text(tmp_path, "word1,word2,similarity,rt\na,b,2,\nb,c,5,slow\na,c,1,800\n")
    assert list(obs.rt_ms) == [-1, -1, 800]
    assert "line 3, column 'rt': 'slow' is not a number" in obs.reading.summary()


def test_files_of_several_kinds_are_listed_by_kind(tmp_path):
    rated, sort = "word1,word2,similarity\n", "user,card,pile\np,a,1\np,b,1\np,c,2\n"
    for name, text in {"a": rated, "b": rated + "a,b,2\n", "c": sort}.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(MixedKindsError, match=r"b holds rate trials, .*c holds sort") as caught:
        psiz.read(tmp_path / "*")
    found = {kind: [f[-1] for f in files] for kind, files in caught.value.files_by_kind.items()}
    assert found == {"rate": ["b", "a"], "sort": ["c"]}


def test_a_matrix_may_have_remarks_or_a_stimulus_of_that_name(tmp_path):
    text = ",a,b,note,Remarks\na,,,,\nb,1,,,hard to see\nnote,2,3,,\n"
    obs = read_text(tmp_path, text, higher_means="similar")
    assert (list(obs.stimulus_labels), sorted(obs.rating)) == (["a", "b", "note"], [1, 2, 3])
