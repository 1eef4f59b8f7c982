import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from psiz import gaze
from psiz.gaze.bag import box_of
from psiz.visualize.style import new_axes

BOXES = "word,x,y,width,height|the,0,0,10,10|cat,10,0,10,10|the,20,0,10,10"
LOOKS = "participant,x,y,duration|ann,5,5,100|ann,25,5,200|ann,26,6,50|ann,99,5,70|bob,15,5,80"


@pytest.fixture
def read(tmp_path):
    def read_texts(*texts, **options):
        paths = [tmp_path / f"{name}.csv" for name in ("fixations", "boxes", "trials")]
        for path, text in zip(paths, texts, strict=False):
            path.write_text(text.replace("|", "\n") + "\n")
        return gaze.read(*paths[: len(texts)], **options)

    return read_texts


def test_counts_dwell_and_tfidf_share_one_vocabulary_with_zeros(read):
    bag = read(LOOKS, BOXES, "Participant,score|bob,1|cy,2|ann,3")
    assert list(bag.participant) == ["bob", "ann"] and list(bag.n_outside) == [0, 1]
    assert "Left out 1 trials with no fixations" in str(bag)
    assert list(bag.vocabulary["word"]) == ["the", "cat", "the"]
    assert bag.matrix().toarray().tolist() == [[0, 1, 0], [1, 0, 2]]
    assert list(bag.to_frame("dwell")["weight"]) == [0, 80, 0, 100, 0, 250]
    np.testing.assert_allclose(bag.matrix("tfidf").toarray()[1], np.array([1, 0, 2]) / 5**0.5)


def test_each_text_has_its_own_words_and_each_layout_its_own_boxes(read):
    bag = read(
        "subject,font,text,x,y,level|a,big,T,15,5,1|b,small,T,15,5,2|a,big,U,5,5,1|b,small,T,,,2",
        "font,text,aoi,left,top,right,bottom|big,T,p,0,0,20,9|big,T,q,20,0,40,9|"
        "small,T,p,0,0,10,9|small,T,q,10,0,20,9|big,U,p,0,0,20,9|big,unread,p,0,0,20,9",
    )
    assert bag.matrix().toarray().tolist() == [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
    assert list(bag.text) == ["T", "T", "U"] and list(bag.trials["level"]) == ["1", "2", "1"]
    assert bag.of_text("T").matrix().shape == (2, 2)
    with pytest.raises(ValueError, match="needs a column of durations"):
        bag.matrix("dwell")


def test_a_table_of_participants_serves_all_their_trials(read):
    looks = "reader,trial,GX,y|a,1,5,5|a ,1,99,5|a,2,15,5|b,1,25,5"
    bag = read(looks, BOXES, "participant,group|b,new|a,old", columns={"x": "GX"})
    assert list(bag.trials["group"]) == ["new", "old", "old"]
    np.testing.assert_array_equal(bag.matrix().toarray(), np.eye(3)[[2, 0, 1]])


def test_row_numbers_in_the_files_are_not_taken_for_layouts(tmp_path):
    tables = gaze.simulate(6)
    paths = [tmp_path / f"{number}.csv" for number in range(3)]
    for table, path in zip(tables, paths, strict=True):
        table.to_csv(path)
    assert (gaze.read(*paths).counts != gaze.read(*tables).counts).nnz == 0


@given(st.integers(0, 10_000))
def test_assignment_matches_a_loop(seed):
    rng = np.random.default_rng(seed)
    points, corners = rng.integers(0, 12, (30, 2)), rng.integers(0, 8, (5, 2))
    boxes = np.c_[corners, corners + rng.integers(1, 6, (5, 2))]
    for (x, y), found in zip(points, box_of(points, boxes), strict=True):
        inside = [
            (((a + c) / 2 - x) ** 2 + ((b + d) / 2 - y) ** 2, n)
            for n, (a, b, c, d) in enumerate(boxes)
            if a < x < c and b < y < d
        ]
        assert found == min(inside, default=(0, -1))[1]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ([LOOKS.replace("25,", "2S,"), BOXES], r"line 3, column 'x': '2S'"),
        ([LOOKS.replace("200", "-1"), BOXES], r"line 3, column 'duration'"),
        ([LOOKS, BOXES.replace("cat,10,0,10", "cat,10,0,0")], r"line 3, column 'width'"),
        ([LOOKS, BOXES, "participant,score|ann,1"], r"line 6: participant 'bob' is not in"),
        ([LOOKS, BOXES, "participant,score|ann,1|bob,2|ann,3"], r"line 4.*listed twice"),
        ([LOOKS, "word,x,y,width,height|a,0.1,0.1,0.2,0.2"], "Same units"),
        ([LOOKS, "text,word,x,y,width,height|T,a,0,0,9,9|U,a,0,0,9,9"], "several values"),
        (["x,y|5,5", BOXES], "no column 'participant'"),
    ],
)
def test_bad_files_are_located(read, texts, message):
    with pytest.raises(ValueError, match=message):
        read(*texts)


def test_drawing_shades_each_word_by_its_weight(read):
    bag = read(LOOKS, BOXES.replace("cat", "$^$"))
    ax = gaze.plot_text(bag, participant="ann", weighting="dwell", ax=new_axes())
    ax.figure.draw_without_rendering()
    assert list(ax.collections[0].get_array()) == [100, 0, 250] and len(ax.texts) == 3
    assert list(gaze.plot_text(bag, ax=new_axes()).collections[0].get_array()) == [0.5, 0.5, 1]
    with pytest.raises(ValueError, match="participant must be one of 'ann', 'bob'"):
        gaze.plot_text(bag, participant="cy")


def test_webqamgaze_counts_are_reproduced(data_dir):
    folder = data_dir / "webqamgaze"
    bag = gaze.read(*(folder / n for n in ("fixations.csv.gz", "word_boxes.csv.gz", "trials.csv")))
    published = pd.read_csv(folder / "words.csv.gz", keep_default_na=False)
    ours = bag.to_frame().set_index(["row", "word"])["weight"]
    found = ours[~ours.index.duplicated()].reindex(published[["trial", "word_id"]])
    assert np.mean(found.to_numpy() == published["n_fixation"]) >= 0.99


def test_a_row_of_totals_is_no_participant():
    fixations, boxes, _ = gaze.simulate(3)
    fixations.loc[len(fixations)] = ["Total", *fixations.iloc[:, 1:].sum()]
    with pytest.raises(ValueError, match="sums up the other rows"):
        gaze.read(fixations, boxes)
