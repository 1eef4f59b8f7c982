import pandas as pd
import pytest

from psiz.evaluation import EvaluationError, Model, evaluate

pytestmark = pytest.mark.filterwarnings("ignore:.*left out")


class Memoriser(Model):
    """Logs which marked trials it was given before the test."""

    def __init__(self):
        super().__init__()
        self.others, self.own, self.keywords = [], [], set()

    def pre_train(self, dataset):
        self.others = [record["aux"]["mark"] for person in dataset for record in person]

    def pre_train_person(self, dataset):
        self.own += [record["aux"]["mark"] for record in dataset]

    pre_person_background = pre_train_person

    def predict(self, item, **known):
        self.keywords |= set(known)
        return "red"

    def end_participant(self, identifier, model_log):
        model_log.update(others=set(self.others), own=self.own, keywords=self.keywords)


def seen(test, **options):
    return evaluate(Memoriser(), test, **options).logs["Memoriser"]


DISGUISES = {
    "same": lambda t: t,
    "other rt": lambda t: t.assign(rt=t.rt + 1),
    "no rt": lambda t: t.drop(columns="rt"),
    "shuffled": lambda t: t.sample(frac=1, random_state=0),
    "renumbered": lambda t: t.assign(sequence=t.sequence + 1),
    "far renumbered": lambda t: t.assign(sequence=t.sequence + 1000),
    "ids as text": lambda t: t.assign(id=t.id.astype(str)),
    "renamed": lambda t: t.assign(id="p" + t.id.astype(str)),
    "ids swapped": lambda t: t.assign(id=t.id.map({1: 2, 2: 10, 10: 1})),
    "options reordered": lambda t: t.assign(choices="None|blue|red"),
    "one corrected": lambda t: t.assign(response=t.response.mask(t.sequence == 0, "red")),
}


@pytest.mark.parametrize("corresponding", [None, False, True])
@pytest.mark.parametrize("disguise", DISGUISES)
def test_nobody_trains_on_their_own_test_trials(make_trials, disguise, corresponding):
    test = make_trials(n_trial=30).assign(rt=range(90), mark=lambda t: t.id)
    logs = seen(test, pre_train=DISGUISES[disguise](test), corresponding_data=corresponding)
    for person, log in logs.items():
        assert person not in {*log["others"], *log["own"]}
        assert log["others"]


@pytest.mark.parametrize("argument", ["pre_train_person", "pre_person_background"])
def test_person_data_loses_its_test_trials(make_trials, argument):
    test = make_trials().assign(mark="test", rt=1)
    earlier = make_trials(seed=1, first=-20).assign(mark="earlier")
    with pytest.warns(UserWarning, match=f"36 trials of {argument}"):
        logs = seen(test, **{argument: pd.concat([test.assign(rt=2), earlier])})
    assert all(log["own"] == ["earlier"] * 12 for log in logs.values())


def test_another_sitting_of_the_same_trials_is_kept(make_trials):
    test = make_trials().assign(mark="test")
    earlier = test.assign(mark="earlier", response=make_trials(seed=1).response)
    assert all(len(log["own"]) == 12 for log in seen(test, pre_train_person=earlier).values())


def test_a_split_by_trial_holds_the_person_out_unless_told_otherwise(make_trials):
    trials = make_trials().assign(mark=lambda t: t.id)
    test, training = trials[trials.sequence < 6], trials[trials.sequence >= 6]
    with pytest.warns(UserWarning, match="3 test people"):
        assert seen(test, pre_train=training)[1]["others"] == {2, 10}
    assert seen(test, pre_train=training, corresponding_data=False)[1]["others"] == {1, 2, 10}


def test_predictions_see_only_constant_or_declared_columns(make_trials):
    trials = make_trials().assign(age=lambda t: t.id + 20, said=lambda t: t.response, cue=range(36))
    assert seen(trials)[1]["keywords"] == {"age"}
    assert seen(trials, known_before_response=["cue"])[1]["keywords"] == {"age", "cue"}
    assert seen(trials[trials.sequence == 0])[1]["keywords"] == set()
    with pytest.raises(ValueError, match="Did you mean 'cue'"):
        seen(trials, known_before_response=["cues"])


class Indexes(Model):
    def predict(self, item, **kwargs):
        return kwargs["said"]


class Requires(Model):
    def predict(self, item, said, **kwargs):
        return said


class Gets(Model):
    def predict(self, item, **kwargs):
        return kwargs.get("said", "red")


def test_asking_for_a_withheld_column_says_how_to_declare_it(make_trials):
    trials = make_trials().assign(said=lambda t: t.response)
    advice = r'"known_before_response": \["said"\]'
    for model in (Indexes(), Requires()):
        with pytest.raises(EvaluationError, match=advice):
            evaluate(model, trials)
        assert evaluate(model, trials, known_before_response=["said"]).ranking().score.item() == 1
    with pytest.warns(UserWarning, match=advice):
        evaluate(Gets(), trials)


def test_the_answer_in_the_4ps_columns_is_withheld(data_dir):
    results = evaluate(Gets(), data_dir / "ccobra/relational/data/4ps.csv")
    assert {"response_correct", "logicallycorrect", "rt_ms"} <= set(results.withheld)


def test_a_model_cannot_alter_the_truth(make_trials):
    class Vandal(Model):
        def pre_train_person(self, dataset):
            for record in dataset:
                record["response"][0][0] = "green"

        def predict(self, item):
            return "green"

    assert evaluate(Vandal(), make_trials(), type="coverage").frame.score_response.sum() == 0
