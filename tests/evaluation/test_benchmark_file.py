import sys
from pathlib import Path

import pytest

from psiz.evaluation import evaluate_file

MODEL = """
    from psiz.evaluation import Model
    import colour_utils
    class {name}(Model):
        def predict(self, item):
            import colour_utils as again
            assert again is colour_utils
            return colour_utils.COLOUR
"""


@pytest.fixture
def run(write, make_trials):
    write("data.csv", make_trials())
    basics = {"data.test": "data.csv", "models": ["uniform"]}
    return lambda changes: evaluate_file(write("b.json", basics | changes))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"corresponding-data": True}, "b.json: .*Did you mean 'corresponding_data'"),
        ({"data.pretrain": "data.csv"}, "Did you mean 'data.pre_train'"),
        ({"corresponding_data": "false"}, "must be true or false"),
        ({"models": [{"filename": "uniform", "overide_name": "x"}]}, "mean 'override_name'"),
        ({"models": ["most_frequent"]}, "Did you mean 'most-frequent'"),
        ({"models": [{"filename": "uniform", "args": {"k": 1}}]}, "args of 'uniform'"),
        ({"models": [3]}, "must be an object"),
        ({"models": []}, "at least one model"),
        ({"aux_evaluations": [{"data_colum": "rt"}]}, "Did you mean 'data_column'"),
        ({"aux_evaluations": [{"data_column": "rt"}]}, "'prediction_fn_name' is missing"),
        ({"comparator": "abs_diff"}, "Did you mean 'absdiff'"),
        ({"data.test": ""}, "names no file"),
        ({"data.test": [1]}, "must be text"),
    ],
)
def test_mistakes_are_named(run, changes, message):
    with pytest.raises(ValueError, match=message):
        run(changes)


def test_broken_json_and_missing_files(run, write):
    with pytest.raises(ValueError, match="line 2, column 1"):
        evaluate_file(write("bad.json", '{"type": "adaption",\n}'))
    with pytest.raises(ValueError, match="'type' is given twice"):
        evaluate_file(write("bad.json", '{"type": "adaption", "type": "coverage"}'))
    with pytest.raises(FileNotFoundError, match=r"nowhere\.py"):
        run({"models": ["nowhere.py"]})


def test_each_folder_keeps_its_own_modules(run, write):
    for colour in ("red", "blue"):
        write(f"{colour}/inner/model.py", MODEL.format(name=colour))
        write(f"{colour}/inner/colour_utils.py", f"COLOUR = {colour!r}")
    home, path = Path.cwd(), list(sys.path)
    frame = run({"models": ["red", "blue/inner/model.py"]}).frame
    assert (frame.model == frame.prediction).all() and frame.model.nunique() == 2
    assert (Path.cwd(), sys.path) == (home, path) and "colour_utils" not in sys.modules


def test_choosing_among_classes(run, write):
    write("m/colour_utils.py", "COLOUR = 'red'")
    write("m/two.py", MODEL.format(name="One") + MODEL.format(name="Two"))
    with pytest.raises(ValueError, match="'One', 'Two'; choose one with classname"):
        run({"models": ["m/two.py"]})
    chosen = {"filename": "m/two.py", "classname": "Two"}
    assert run({"models": [chosen, chosen | {"override_name": "B"}]}).models == ["Two", "B"]
    write("m/child.py", "import two\nclass Child(two.One): pass\nclass Net:\n  predict = len")
    assert run({"models": ["m"]}).models == ["Child"]


@pytest.mark.parametrize("code", ["import no_such_package", "def (", "raise SystemExit(3)", ""])
def test_a_file_that_cannot_load_spares_the_others(run, write, code):
    write("bad.py", code)
    with pytest.warns(UserWarning, match="Model 'bad' failed in loading"):
        assert run({"models": ["bad.py", "uniform"]}).models == ["Uniform"]


def test_paths_into_the_ccobra_package(run, write, make_trials):
    pytest.importorskip("ccobra")
    write("data.csv", make_trials().assign(task="Most;a;b/Few;b;c"))
    encoder = "%ccobra%/syllogistic_generalized/task_encoder_sylgen.py"
    assert set(run({"task_encoders": {"colours": encoder}}).frame.task_enc) == {"TB1"}
