import numpy as np

import psiz
from psiz.preprocess.folds import make_folds


def test_actively_chosen_trials_are_fitted_and_never_scored(tmp_path):
    obs = psiz.preprocess.remove_catch_trials(psiz.datasets.load("simulated-colors")[0])
    is_active = np.arange(len(obs)) % 4 > 0
    halves = obs.subset(~is_active), obs.subset(is_active).replace(is_active=True)
    psiz.trials.stack(halves).save(tmp_path / "obs.hdf5")
    folds = make_folds(psiz.trials.load(tmp_path / "obs.hdf5"))
    scored = np.concatenate([rows for _, rows in folds.held_out(0)])
    assert sorted(scored) == list(range(len(halves[0])))
    assert sum(len(rows) for _, rows in folds.held_out(0, with_active=True)) == len(obs)
    assert len(folds.training(0)[0]) == (folds.fold_of[0] != 0).sum()
