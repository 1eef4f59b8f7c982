import pandas as pd
import pytest

from psiz.evaluation import MostFrequent, evaluate, read_trials

HEADER = "id,sequence,domain,task,choices,response_type,response\n"


def rows(*responses, choices="a|b", kind="single-choice"):
    return HEADER + "".join(f"1,{n},d,t{n},{choices},{kind},{r}\n" for n, r in enumerate(responses))


def test_none_and_na_are_responses(write):
    path = write("t.csv", rows("None", "NA", "NaN", choices="None|NA|NaN|x"))
    frame = evaluate(MostFrequent(), path, type="coverage").frame
    assert frame.truth.tolist() == frame.prediction.tolist() == ["None", "NA", "NaN"]
    with pytest.raises(ValueError, match="keep_default_na=False"):
        read_trials(pd.read_csv(path))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (rows("TRUE", "false", kind="verify"), [True, False]),
        (rows("1", "2", kind="free"), [1, 2]),
        (rows("1", "2.5", kind="free"), [1.0, 2.5]),
        (rows("1", "2.5", choices="1|2.5"), [1, 2.5]),
        (rows('"1,2"', '"1,234"', kind="free"), ["1,2", "1,234"]),
        (rows("A", " b"), ["a", "b"]),
        (rows("a|b", "", kind="multiple-choice"), ["a|b", ""]),
    ],
)
def test_response_types(write, text, expected):
    assert repr(read_trials(write("t.csv", text)).response.tolist()) == repr(expected)


def test_a_spreadsheets_copy_reads_the_same(write, make_trials, tmp_path):
    trials = make_trials().assign(rt=1.5)
    saved = trials.rename(columns={"id": "ID", "response_type": "Response Type"})
    text = "My study\n\n" + saved.to_csv(sep=";", decimal=",", index=False)
    (tmp_path / "saved.csv").write_text(text, encoding="utf-8-sig")
    clean = read_trials(write("clean.csv", trials))
    pd.testing.assert_frame_equal(read_trials(tmp_path / "saved.csv"), clean)
    pd.testing.assert_frame_equal(read_trials(clean), clean)


def test_ids_that_differ_stay_different_people(write, make_trials):
    assert read_trials(write("t.csv", make_trials(["1", "01"]))).id.nunique() == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (rows("a").replace("domain", "area"), "no column 'domain'"),
        (rows("a", kind="single"), "line 2, column 'response_type': 'single'"),
        (rows("a", "b").replace("1,1,", "1,x,"), "line 3, column 'sequence'"),
        (rows("a", "b").replace("1,1,", ",1,"), "line 3, column 'id'"),
        (HEADER, "no trials"),
    ],
)
def test_bad_tables(write, text, message):
    with pytest.raises(ValueError, match=message):
        read_trials(write("t.csv", text))


def test_blank_and_stray_responses_are_pointed_out(write):
    with pytest.warns(UserWarning, match="Left out 1 trials .* line 3"):
        assert len(read_trials(write("t.csv", rows("a", "", "b")))) == 2
    with pytest.warns(UserWarning, match="not among .* line 3, 'c'"):
        read_trials(write("t.csv", rows("a", "c")))


def test_a_no_break_space_between_thousands_keeps_a_number(make_trials, tmp_path):
    trials = make_trials([1], 2).assign(rt=["1\u00a0200", "950"], seen=["1,200", "3,4"])
    trials.to_csv(tmp_path / "trials.csv", index=False)
    read = read_trials(tmp_path / "trials.csv")
    assert read.rt.tolist() == [1200, 950] and read.seen.tolist() == ["1,200", "3,4"]
