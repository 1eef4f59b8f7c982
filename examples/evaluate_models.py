"""Write a model of syllogistic reasoning, and test it against the baselines, person by person."""

from collections import Counter

import numpy as np
import pandas as pd

from psiz.evaluation import Model, MostFrequent, Uniform, evaluate, syllogistic, to_text


class Atmosphere(Model):
    """A conclusion is negative if a premise is, and says "some" if a premise does."""

    def predict(self, item, **known):
        task = syllogistic.Syllogism(item)
        return task.decode_response(atmosphere(task.encoded_task))


class LogicOrAtmosphere(Model):
    """Learns, trial by trial, which of two accounts suits this person."""

    def start_participant(self, **kwargs):
        self.hits = Counter(logic=1, atmosphere=1)

    def predict(self, item, **known):
        chances = dict.fromkeys(item.options, 0.2 / len(item.options))  # a slip now and then
        for account, answer in self.answers(item).items():
            chances[answer] += 0.8 * self.hits[account] / self.hits.total()
        return chances

    def adapt(self, item, response, **columns):
        for account, answer in self.answers(item).items():
            self.hits[account] += answer == to_text(response)

    def end_participant(self, identifier, model_log):
        model_log.update(self.hits)

    def answers(self, item):
        task = syllogistic.Syllogism(item)
        codes = {
            "logic": task.logically_valid_conclusions()[0],
            "atmosphere": atmosphere(task.encoded_task),
        }
        return {account: to_text(task.decode_response(code)) for account, code in codes.items()}


def atmosphere(task):
    is_negative, is_particular = bool(set(task) & set("EO")), bool(set(task) & set("IO"))
    return "AIEO"[2 * is_negative + is_particular] + "ac"


def simulate(n_person=40, seed=0):
    """Simulated people, who follow logic or atmosphere in their own proportion, and slip."""
    rng = np.random.default_rng(seed)
    rows = []
    for person, logic in enumerate(rng.beta(0.5, 0.5, n_person)):
        for sequence, task in enumerate(rng.permutation(syllogistic.SYLLOGISMS)):
            valid = syllogistic.SYLLOGISTIC_FOL_RESPONSES[task][0]
            answer = valid if rng.random() < logic else atmosphere(task)
            answer = rng.choice(syllogistic.RESPONSES) if rng.random() < 0.2 else answer
            premises = syllogistic.create_data_string_task("cooks", "poets", "pilots", task)
            response = syllogistic.create_data_string_response("cooks", "pilots", answer)
            rows.append((person, sequence, premises, response))
    trials = pd.DataFrame(rows, columns=["id", "sequence", "task", "response"])
    choices = syllogistic.create_data_string_choices("cooks", "pilots")
    return trials.assign(choices=choices, response_type="single-choice", domain="syllogistic")


trials = simulate()
models = [LogicOrAtmosphere(), Atmosphere(), MostFrequent(), Uniform()]
results = evaluate(models, trials, pre_train=trials, corresponding_data=True, seed=0)
print(results)
print(results.compare().round(3).to_string())
results.save_report("evaluation.html", title="Syllogisms, from simulated people")
