"""The real CCOBRA is the oracle: the same calls in the same order, and the same rows."""

import io
import json
import sys

import numpy as np
import pandas as pd
import pytest

from psiz.evaluation import Item, evaluate_file, syllogistic, to_text

ccobra = pytest.importorskip("ccobra")

# CCOBRA's loader is deprecated, and our notes are tested elsewhere.
pytestmark = pytest.mark.filterwarnings("ignore")

SPY = """
    import os, zlib
    import ccobra
    import spy_helper

    def show(value):
        if hasattr(value, "task_str"):
            names = "identifier domain task task_str choices choices_str response_type"
            return [getattr(value, name) for name in names.split()] + [value.sequence_number]
        if isinstance(value, dict):
            return {key: show(entry) for key, entry in sorted(value.items())}
        return [show(entry) for entry in value] if isinstance(value, (list, tuple)) else value

    class Spy(ccobra.CCobraModel):
        def __init__(self, domains, name="Spy"):
            kinds = ["single-choice", "multiple-choice", "verify", "accept", "free"]
            super().__init__(name, domains, kinds)
            self.memory = 0
            self.note("init", domains)

        def note(self, *call):
            line = repr(show(call))
            self.memory = zlib.crc32(line.encode(), self.memory)
            with open("calls.txt", "a") as file:
                print(line, file=file)

        def setup_environment(self, kind): self.note("setup", kind)
        def start_participant(self, **kw): self.note("start", kw)
        def pre_train(self, data): self.note("pre_train", data)
        def pre_person_background(self, data): self.note("background", data)
        def adapt(self, item, truth, **kw): self.note("adapt", item, truth, kw)

        def adapt_rt(self, item, truth, **kw):
            self.note("adapt_rt", item, truth, kw)

        def pre_train_person(self, data):
            self.note("person", data)
            super().pre_train_person(data)

        def end_participant(self, identifier, log, **kw):
            self.note("end", identifier, log, kw)
            log["memory"] = self.memory

        def predict_rt(self, item, **kw):
            self.note("predict_rt", item, kw)
            return self.memory % 900

        def predict(self, item, **kw):
            self.note("predict", item, kw)
            return spy_helper.answer(item, self.memory)
"""
HELPER = """
    def answer(item, number):
        if item.response_type in ("verify", "accept"):
            return number % 2 == 0
        if item.response_type == "free":
            return number % 7
        choice = item.choices[number % len(item.choices)]
        return [choice] if item.response_type == "multiple-choice" else choice
"""


@pytest.fixture
def agree(write, tmp_path):
    write("model/spy.py", SPY)
    write("model/spy_helper.py", HELPER)
    calls = tmp_path / "model/calls.txt"

    def check(benchmark, domains, known=()):
        from ccobra.benchmark.benchmark import Benchmark
        from ccobra.benchmark.evaluator import Evaluator

        model = {"filename": "model/spy.py", "args": {"domains": domains}}
        benchmark = benchmark | {"models": [model, model]}
        path = write("benchmark.json", benchmark | {"known_before_response": list(known)})
        ours = evaluate_file(path)
        our_calls = calls.read_text().splitlines()
        calls.unlink()
        modules = dict(sys.modules)
        try:
            oracle = Evaluator(Benchmark(str(path), argmodel=(None, None)), is_silent=True)
            frame, logs = oracle.evaluate()
        finally:
            sys.modules.update(modules)
        assert our_calls == calls.read_text().splitlines()
        assert ours.logs == logs
        ours.write_csv(tmp_path / "ours.csv")
        pd.testing.assert_frame_equal(
            pd.read_csv(tmp_path / "ours.csv", keep_default_na=False),
            pd.read_csv(io.StringIO(frame.to_csv(index=False)), keep_default_na=False),
        )

    return check


def mixed(ids, seed, domain="mixed", first=0):
    """All five response types, and extra columns of each type."""
    rng = np.random.default_rng(seed)
    designs = [
        ("single-choice", "a;1/b|c;2.5|True", ["a;1/b", "c;2.5", "True"]),
        ("multiple-choice", "x|y;z|3", ["x", "x|3", "y;z|3"]),
        ("verify", "Left;A;B", ["True", "False"]),
        ("accept", "Left;A;B/Left;B;C", ["True", "False"]),
        ("free", "0;9", ["1", "2.5", "some;words"]),
    ] * 2
    rows = [
        {"id": person, "sequence": first + place, "domain": domain, "task": f"p;{task}/q;1/"}
        | {"response_type": designs[task][0], "choices": designs[task][1]}
        | {"response": rng.choice(designs[task][2]), "age": 20 + number, "rt": rng.integers(900)}
        | {"Task-ID": rng.choice([0.5, np.nan])}
        for number, person in enumerate(ids)
        for place, task in enumerate(rng.permutation(len(designs)))
    ]
    return pd.DataFrame(rows).sample(frac=1, random_state=seed)


@pytest.mark.parametrize("kind", ["prediction", "adaption", "coverage", "loo-coverage"])
@pytest.mark.parametrize("training", ["none", "strangers", "namesakes", "itself"])
def test_every_type_of_evaluation(agree, write, kind, training):
    write("test.csv", mixed([10, 9, 1], 0))
    write("strangers.csv", mixed([20, 3, 100], 1))
    write("namesakes.csv", mixed([1, 9, 10], 2))
    benchmark = {"type": kind, "data.test": "test.csv"}
    if training != "none":
        benchmark["data.pre_train"] = "test.csv" if training == "itself" else f"{training}.csv"
        benchmark["corresponding_data"] = training == "itself"
    agree(benchmark, ["mixed"], ["rt", "Task-ID"])


def test_training_rows_become_the_persons_own_and_their_background(agree, write):
    test = mixed(["b", "a"], 0, first=50)
    write("test.csv", test)
    write("one.csv", pd.concat([test, mixed(["a", "c"], 1)]))
    write("two.csv", mixed(["b"], 2, "elsewhere", first=20))
    data = {"data.test": "test.csv", "data.pre_train": ["one.csv", "two.csv"]}
    agree(data | {"corresponding_data": True}, ["mixed"], ["rt", "Task-ID"])


def test_person_files_and_auxiliary_evaluations(agree, write):
    write("test.csv", mixed([1, 2], 0, first=50))
    write("own.csv", mixed([2, 7], 1))
    write("background.csv", mixed([1], 2, "elsewhere"))
    write("tag.py", "import ccobra\nclass Tag(ccobra.CCobraTaskEncoder):\n"
          "    def encode_task(self, task): return task[0][1] + '!'")  # fmt: skip
    write("near.py", "import ccobra\nclass Near(ccobra.CCobraComparator):\n"
          "    def compare(self, a, b, kind, cs): return abs(a - b) / len(cs)")  # fmt: skip
    rt = {"data_column": "rt", "prediction_fn_name": "predict_rt", "adapt_fn_name": "adapt_rt"}
    benchmark = {
        "data.test": "test.csv",
        "data.pre_train_person": "own.csv",
        "data.pre_person_background": "background.csv",
        "task_encoders": {"mixed": "tag.py"},
        "aux_evaluations": [rt | {"comparator": "near.py", "task_encoders": {"mixed": "tag.py"}}],
    }
    agree(benchmark, ["mixed"], ["Task-ID"])


@pytest.mark.parametrize("comparator", ["absdiff", "squareddiff", "nvc"])
def test_comparators(agree, write, make_trials, comparator):
    trials = make_trials().assign(response_type="free", response=np.arange(36) / 4)
    write("test.csv", trials)
    agree({"data.test": "test.csv", "comparator": comparator}, ["colours"])


@pytest.mark.parametrize(
    "name",
    ["propositional/full-adaption", "syllogistic/baseline-adaption", "relational/figural-coverage"]
    + [f"relational/{name}-adaption" for name in ["premiseorder", "singlechoice", "small-large"]],
)
def test_published_benchmarks_on_real_data(agree, write, data_dir, ragni, name):
    path = data_dir / "ccobra" / f"{name}.json"
    benchmark = json.loads(path.read_text())
    source = ragni if "syllogistic" in name else path.parent / benchmark["data.test"]
    table = pd.read_csv(source, dtype=str, keep_default_na=False)
    write(benchmark["data.test"], table[table.id.isin(table.id.unique()[:3])])
    standard = ["id", "sequence", "task", "choices", "response", "response_type", "domain"]
    agree(benchmark, benchmark["domains"], table.columns.difference(standard))


def test_the_syllogism_helper():
    theirs = ccobra.syllogistic
    for name in ["SYLLOGISMS", "RESPONSES", "SYLLOGISTIC_FOL_RESPONSES"]:
        assert getattr(syllogistic, name) == getattr(theirs, name)
    assert syllogistic.VALID_SYLLOGISMS == theirs.VALID_SYLLOGISMS
    assert syllogistic.INVALID_SYLLOGISMS == theirs.INVALID_SYLLOGISMS
    choices = syllogistic.create_data_string_choices("x", "z")
    assert choices == theirs.create_data_string_choices("x", "z")
    records = []
    for number, code in enumerate(theirs.SYLLOGISMS):
        task = syllogistic.create_data_string_task("x", "y", "z", code)
        assert task == theirs.create_data_string_task("x", "y", "z", code)
        item = Item(1, "syllogistic", task, "single-choice", choices, 0)
        ours, oracle = syllogistic.Syllogism(item), theirs.Syllogism(item)
        assert vars(ours) | {"item": 0} == vars(oracle) | {"item": 0}
        assert ours.is_valid_syllogism() == oracle.is_valid_syllogism()
        for response in theirs.RESPONSES:
            decoded = ours.decode_response(response)
            assert decoded == oracle.decode_response(response)
            assert ours.encode_response(decoded) == ours.encode_response(decoded[0]) == response
        records.append({"item": item, "response": item.choices[number % 9]})
    matrix = syllogistic.dataset_to_matrix([records])
    np.testing.assert_array_equal(matrix, theirs.dataset_to_matrix([records]))


def test_generalised_quantifiers():
    task = [["Most not", "y", "x"], ["Few", "y", "z"]]
    theirs = ccobra.syllogistic_generalized
    assert syllogistic.encode_task(task) == theirs.encode_task(task)
    for code in ["Tac", "Dca", "Kac", "Gca", "Bac", "Pca"]:
        assert syllogistic.decode_response(code, task) == theirs.decode_response(code, task)


@pytest.mark.parametrize(
    "value", ["a", 1.5, ["a", 1], [["a"], ["b", 2]], [[["a"]], [["b"], ["c"]]]]
)
def test_text_forms(value):
    assert to_text(value) == ccobra.tuple_to_string(value)
