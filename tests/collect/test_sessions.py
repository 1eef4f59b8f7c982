"""Who gets which trials, and what is on disk when something fails."""

import asyncio
import secrets
import sqlite3
from collections import Counter
from contextlib import closing, contextmanager

import pytest

import psiz
from psiz.collect import database, limits
from psiz.collect.sessions import Sessions
from psiz.collect.study import OnlineStudy
from psiz.collect.writer import Writer
from tests.collect.screens import rows
from tests.collect.studies import WORDS, answer_to, make_study

CONDITIONS = '[conditions.practice]\nquestion = "By use?"\n[conditions.shape]'


@contextmanager
def sessions_of(folder):
    with database.opened(study := OnlineStudy.open(folder)) as db:
        yield Sessions(db, study)


def take_part(sessions, **link):
    state = sessions.join(token := secrets.token_hex(16), {"link": link, "consent": True})
    while state["trials"]:
        state = sessions.answer(token, answer_to(state["trials"][0], [0]))
    return state


def test_conditions_fill_evenly_until_the_study_is_full(tmp_path):
    with sessions_of(make_study(tmp_path, more=CONDITIONS, max_participants=6)) as sessions:
        wordings = Counter(take_part(sessions)["wording"].get("question") for _ in range(6))
        with pytest.raises(limits.RefusedError, match="full"):
            sessions.join("0" * 32, {})
    obs = psiz.read(tmp_path / "study")[0]
    assert wordings == {"By use?": 3, None: 3}
    assert Counter(obs.group_labels[obs.group_id]) == {"practice": 9, "shape": 9}


def test_the_link_can_pick_the_condition(tmp_path):
    with sessions_of(make_study(tmp_path, more=CONDITIONS, condition_parameter="g")) as sessions:
        assert all(take_part(sessions, g="practice")["wording"] for _ in range(3))
        with pytest.raises(limits.RefusedError, match="bad_link"):
            take_part(sessions, g="size")


def test_a_rush_of_new_sessions_is_held_back(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_NEW_SESSIONS_PER_MINUTE", 2)
    with sessions_of(make_study(tmp_path)) as sessions:
        take_part(sessions), take_part(sessions)
        with pytest.raises(limits.RefusedError, match="429"):
            take_part(sessions)


def test_chosen_trials_are_marked_and_leave_the_random_share_and_the_catch_trials(tmp_path):
    folder = make_study(tmp_path, n_trial=20, n_practice=2, n_catch=3, selection="active")
    with sessions_of(folder) as sessions:
        sessions.offer({"": [WORDS[:4], ["a", "b", "c"], *[WORDS[:3]] * 21]})
        for name in "abc":
            take_part(sessions, participant=name)
    obs = psiz.read(folder, verbose=False)[0]
    assert Counter(obs.agent_id[obs.is_active]) == {0: 16, 1: 5}
    assert rows(obs.subset(obs.is_active)) == [WORDS[:3]] * 21
    assert Counter(obs.agent_id[obs.is_catch]) == {0: 3, 1: 3, 2: 3}
    assert len(psiz.read(folder, drop={"selection": "active"}, verbose=False)[0]) == 69 - 21


def test_stimuli_may_be_added_to_a_running_study_but_not_removed(tmp_path):
    with sessions_of(folder := make_study(tmp_path, stimuli=WORDS[:3])) as sessions:
        take_part(sessions, participant="a")
    before = rows(psiz.read(folder)[0])
    (folder / "stimuli.txt").write_text("\n".join(WORDS[::-1]), "utf-8")
    with sessions_of(folder) as sessions:
        take_part(sessions, participant="b")
    obs, catalog = psiz.read(folder)
    assert rows(obs)[:3] == before and sorted(catalog.labels) == sorted(WORDS)
    (folder / "stimuli.txt").write_text("\n".join(WORDS[1:]), "utf-8")
    with pytest.raises(ValueError, match="'oak', which it no longer has"), sessions_of(folder):
        pass


def test_a_failed_job_spoils_no_other_and_a_full_disk_acknowledges_nothing(tmp_path):
    def add(value, fails=False):
        db.execute("INSERT INTO t VALUES (?)", [value])
        if fails:
            raise KeyError(value)

    async def together(*jobs):
        return await asyncio.gather(*map(writer.run, jobs), return_exceptions=True)

    with closing(database.connect(tmp_path / "db")) as db, closing(Writer(db)) as writer:
        db.execute("CREATE TABLE t (x)")
        db.execute("PRAGMA max_page_count = 2")
        _, failed, _ = asyncio.run(together(lambda: add(1), lambda: add(2, True), lambda: add(3)))
        full = asyncio.run(together(lambda: add(4), lambda: add("x" * 10_000)))
        asyncio.run(together(lambda: add(5)))
    assert isinstance(failed, KeyError) and all(isinstance(x, sqlite3.Error) for x in full)
    with closing(sqlite3.connect(tmp_path / "db")) as db:
        assert db.execute("SELECT x FROM t").fetchall() == [(1,), (3,), (5,)]
