import numpy as np
import pandas as pd
import pytest

from psiz import preference
from psiz.readers.errors import AmbiguityError

VALUES = [[0.5, 3.0], [1.5, 3.0], [2.5, 1.0]]


@pytest.fixture
def read(tmp_path):
    def read_texts(*texts, **options):
        paths = [tmp_path / name for name in ("objects.csv", "pairs.csv")[: len(texts)]]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text.replace("|", "\n") + "\n")
        return preference.read(*paths, **options)

    return read_texts


@pytest.mark.parametrize(
    ("objects", "pairs"),
    [
        ("0.5,3|1.5,3|2.5,1", "2,0|1,2"),
        ("w,h|0.5,3|1.5,3|2.5,1", "more_preferred,less_preferred|2,0|1,2"),
        ("w,h|0.5,3|1.5,3|2.5,1", "less_preferred,more_preferred|0,2|2,1"),
        ("0.5,3|1.5,3|2.5,1", "NonPreferredObject,PreferredObject|0,2|2,1"),
        ("0.5,3|1.5,3|2.5,1", "disliked,liked,rt|0,2,1|2,1,2"),
        ("0.5,3|1.5,3|2.5,1", "trial,left,right,rejected|1,0,2,0|2,1,2,2"),
        ("0.5,3|1.5,3|2.5,1", "judge,left,right,choice|1,0,2,right|1,1,2,Left"),
        ("0.5,3|1.5,3|2.5,1", "choice_a,choice_b,chosen|0,2,2|1,2,1"),
        ("x,0.5,3|y,1.5,3|z,2.5,1", "item_1,item_2,choice|x,z,2|y,z,1"),
        ("1,0.5,3|2,1.5,3|3,2.5,1", "0,3,1|1,2,3"),
        ("ID,w,h|30,0.5,3|10,1.5,3|20,2.5,1", "ID,Pref,NonPref|1,20,30|2,10.0,20"),
        ("x,0.5,3|y,1.5,3|z,2.5,1", "z,x|y,z"),
        ("name;w;h|x;0,5;3|NA;1,5;3|z;2,5;1", "Loser;Winner|x;z|z;NA"),
        ("name\tw\th|x\t5e-1\t3|y\t1.5\t3|z\t2.5\t1", "left\tright\twinner|x\tz\tz|y\tz\ty"),
        ("0.5 3|1.5 3|2.5 1", "2 0|1 2"),
        (",0,1|0,0.5,3|1,1.5,3|2,2.5,1", "subject,better,worse|s,2,0|s,1,2"),
        ("a,0.5,3|b,1.5,3|c,2.5,1", "rank,a,b,winner|1,c,a,c|2,c,b,b"),
    ],
)
def test_objects_and_pairs_in_any_dress(read, objects, pairs):
    data = read(objects, pairs)
    assert data.features.to_numpy().tolist() == VALUES
    assert data.pairs().tolist() == [[2, 0], [1, 2]]


@pytest.mark.parametrize(
    "text",
    [
        "0.5,3,1|1.5,3,5|2.5,1,3",
        "1,0.5,3,1|2,1.5,3,5|3,2.5,1,3",
        "My study||Rating,Item,w,h|1,x,0.5,3|5,y,1.5,3||3,z,2.5,1",
    ],
)
def test_ratings(read, text):
    data = read(text)
    assert data.features.to_numpy().tolist() == VALUES
    assert data.pairs().tolist() == [[2, 0], [1, 0], [1, 2]]
    assert read(text, margin=2).pairs().tolist() == [[1, 0]]
    assert sorted(read(text, memory=1).pairs().tolist()) == [[1, 0], [1, 2]]


def test_memory_goes_by_whole_number_ids_and_missing_ratings_keep_their_place(read):
    assert read("id,w,fun|1,0.5,1|9,1.5,5|2,2.5,3", memory=1).pairs().tolist() == [[2, 0]]
    data = read("w,fun|0.5,1|0.6,|1.5,5|2.5,3", memory=1)
    assert data.pairs().tolist() == [[1, 2]] and "line 3" in str(data)


def test_ratings_are_compared_within_each_participant(read):
    data = read("rater,item,w,fun|p,x,1,1|p,y,2,2|q,x,1,9|q,y,2,8")
    assert data.pairs().tolist() == [[1, 0], [2, 3]] and list(data.features) == ["w"]


def test_choice_sets(read):
    data = read(
        "id,task,brand,price,age,chosen|1,1,A,5,30,yes|1,1,B,6,30,no|2,1,A,7,40,no|2,1,B,4,40,yes|"
        "2,2,A,7,40,no|2,2,B,8,40,no"
    )
    assert data.pairs().tolist() == [[0, 1], [3, 2]] and data.n_participant == 2
    assert list(data.left_out) == ["age"] and "1 choice sets with nothing chosen" in str(data)
    assert list(data.columns()["kind"]) == ["nominal", "number", "number"]


def test_nominal_features_and_free_text(read):
    data = read("id,zip,sweet,note,fun|1,10,yes,a,1|2,20,no,b,2|3,10,no,c,3", nominal=["ZIP"])
    assert list(data.features["zip"]) == ["10", "20", "10"]
    assert list(data.features["sweet"]) == [1, 0, 0] and list(data.left_out) == ["note"]


def test_categories_that_differ_in_case_are_one(read):
    data = read("id,kind,fun|1,BAR,1|2,bar,2|3,bar,3|4,egg,4")
    assert list(data.features["kind"]) == ["bar", "bar", "bar", "egg"]


def test_an_embedding_gives_the_features(read, embedding):
    data = read("label,beauty|bird 7,3|bird 2,5", embedding=embedding)
    np.testing.assert_array_equal(data.features, embedding.z[[7, 2]])
    data = preference.read(embedding, pd.DataFrame({"winner": ["bird 9"], "loser": ["bird 3"]}))
    np.testing.assert_array_equal(data.features.to_numpy()[data.pairs()[0]], embedding.z[[9, 3]])
    with pytest.raises(ValueError, match=r"line 3.*'dodo' is not in the embedding"):
        read("label,beauty|bird 7,3|dodo,5", embedding=embedding)


@pytest.mark.parametrize(
    ("texts", "option"),
    [
        (["17,0.5,1|4,1.5,5|90,2.5,3"], "ids"),
        (["0,1,2|0.5,3,1|1.5,3,5"], "header"),
        (["screen,w,choice|1,2,1|1,3,0"], "choice_set"),
    ],
)
def test_an_ambiguous_file_asks_and_the_answer_settles_it(read, texts, option):
    with pytest.raises(AmbiguityError) as asked:
        read(*texts)
    assert asked.value.option == option
    assert read(*texts, **{option: asked.value.values[0]}).n_pair


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["w,h,fun|1.5,2,1|1.o,3,2|2.5,4,3"], r"line 3, column 'w': '1.o' is not a number"),
        (["w,h,fun|1.5,2,1|,3,2|2.5,4,3"], r"line 3, column 'w': a blank is not a number"),
        (["w,fun|1.5,1|2.5,great"], r"line 3, column 'fun'"),
        (["w,fun"], "no rows"),
        (["1,#DIV/0!,3,4|2,0.5,3,1|3,0.7,2,2"], "line 1 mixes numbers and text"),
        (["id,price,fun|a,$5,1|b,$7,2|c,$5,3"], r"line 2, column 'price': '\$5' is not a number"),
        (["id,w,fun|a,1,1|b,2,2|Total,3,3"], "line 4 sums up the other rows"),
        (["id,w|1,0.5|1,0.7", "1,2"], r"line 3.*earlier object"),
        (["0.5,3|1.5,3", "1,0|1,2"], r"pairs.csv, line 2.*'2' is not the id.*count from 0"),
        (["0.5,3|1.5,3", "1,0|1,1"], r"line 2.*paired with itself"),
        (["x,3|y,4", "x,why|y,x"], r"line 1.*'why' is not the id"),
        (["0.5,3|1.5,3", "1,0,1|1,1,0"], "must have two object ids"),
        (["0.5,3|1.5,3|2.5,1", "left,right,choice|0,1,2"], "was not shown"),
        (["0.5,3|1.5,3|2.5,1", "left,right,response|0,1,2|2,1,0"], "must have two object ids"),
        (["x,3|y,4", "left,right,choice|x,y,0|y,x,1"], r"line 2.*'0' is not the id under 'left'"),
        (["set,w,choice|1,2,1|1,3,1"], r"line 3.*second choice"),
    ],
)
def test_bad_files_are_located(read, texts, message):
    with pytest.raises(ValueError, match=message):
        read(*texts)


def test_folds_are_matched_by_id(read, tmp_path):
    data, path = read("x,0.5,1|y,1.5,5|z,2.5,3"), tmp_path / "folds.csv"
    for text in ("z,1\nx,-1\ny,0\n", "id,fold\nz,1\nx,-1\ny,0\n", "-1\n0\n1\n"):
        path.write_text(text)
        assert preference.read_folds(path, data).tolist() == [-1, 0, 1]


def test_tables_of_the_data_read_back():
    data = preference.simulate(20, 100)
    again = preference.read(*data.to_frames())
    pd.testing.assert_frame_equal(again.features, data.features)
    assert again.pairs().tolist() == data.pairs().tolist() and again.n_participant == 2


def test_a_no_break_space_between_thousands_keeps_a_number(tmp_path):
    path = tmp_path / "prices.csv"
    path.write_text("id;price;rating\na;1\u00a0200;1\nb;3\u00a0400;2\nc;950;3\n", "utf-8")
    assert preference.read(path).features.price.tolist() == [1200, 3400, 950]


@pytest.mark.parametrize(
    ("pairs", "possible", "answer"),
    [
        ("trial,left,right|1,0,2|2,2,1", ("left", "right"), "right"),
        ("first,second|2,0|1,2", ("first", "second"), "first"),
        ("n,option1,option2|0,2,0|1,1,2", ("option1", "option2"), "option1"),
        ("left,right,response|0,2,2|1,2,1", ("response",), "response"),
        ("A,B,key|0,2,B|1,2,A", ("key",), "key"),
    ],
)
def test_the_side_that_won_is_never_guessed(read, pairs, possible, answer):
    with pytest.raises(AmbiguityError) as asked:
        read("0.5,3|1.5,3|2.5,1", pairs)
    assert (asked.value.option, asked.value.values) == ("preferred", possible)
    assert read("0.5,3|1.5,3|2.5,1", pairs, preferred=answer).pairs().tolist() == [[2, 0], [1, 2]]


def test_objects_and_pairs_on_two_sheets(tmp_path):
    data, path = preference.simulate(20, 50), tmp_path / "study.xlsx"
    with pd.ExcelWriter(path) as book:
        for name, table in zip(["levels", "votes"], data.to_frames(), strict=True):
            table.to_excel(book, sheet_name=name, index=False)
    with pytest.raises(AmbiguityError, match="Which one holds the pairs") as asked:
        preference.read(path, path, sheet="levels")
    assert (asked.value.option, asked.value.values) == ("pairs_sheet", ("levels", "votes"))
    again = preference.read(path, path, sheet="levels", pairs_sheet="votes")
    assert again.pairs().tolist() == data.pairs().tolist()
