"""The worker of active selection: it refits as answers come in, and chooses the next trials."""

import time
import warnings
from collections.abc import Iterator

import psiz
from psiz.collect.study import OnlineStudy
from psiz.collect.workers import become_worker
from psiz.readers.collected import database

POLL_SECONDS = 1.0
MIN_NEW, NEW_SHARE = 10, 0.05  # the answers that are worth another fit
MIN_BATCH, MAX_BATCH = 100, 20_000


def batches(study: OnlineStudy) -> Iterator[dict[str, list[list[str]]]]:
    """After each refit, the trials to give in each condition, once the fit shows structure."""
    from psiz.generators.active import ActiveGenerator
    from psiz.planning.budget import first_round

    random = psiz.generators.for_design(study.design.name, study.stimuli.labels, balanced=True)
    chooser = ActiveGenerator(random, random_share=0)  # the sessions keep their own random share
    emb, n_last, n_wanted = None, 0, first_round(random)
    while True:
        if (n_answer := _n_answer(study)) < n_wanted:
            time.sleep(POLL_SECONDS)
            continue
        obs, catalog = psiz.read(study.folder, verbose=False)
        groups = [""] if obs.group_labels is None else list(obs.group_labels)
        with warnings.catch_warnings(action="ignore", category=psiz.FitWarning):
            init = emb if emb is not None and emb.has_structure else None
            emb = psiz.fit(obs, catalog, init=init, individual=False, verbose=0)
        # Enough to last until the next fit, at the pace since the last one.
        size = min(max(MIN_BATCH, 2 * (n_answer - n_last)) // len(groups), MAX_BATCH)
        trials = {}
        for group in groups if emb.has_structure else []:
            docket = chooser.generate(size, emb, group_id=group or 0)
            trials[group] = docket.stimulus_labels[docket.stimulus_set].tolist()
        yield trials
        n_last, n_wanted = n_answer, n_answer + max(MIN_NEW, int(NEW_SHARE * n_answer))


def _n_answer(study: OnlineStudy) -> int:
    with database.reading(study.folder) as db:
        query = "SELECT total(max(n_answered - n_practice, 0)) FROM sessions"
        return int(db.execute(query).fetchone()[0])


if __name__ == "__main__":
    folder, report = become_worker()
    for batch in batches(OnlineStudy.open(folder)):
        report(batch)
