"""Participants' sessions: joining, being given trials, and answering them.

A browser makes up a token and keeps it, so a request that is sent twice finds the same session.
"""

import hashlib
import json
import math
import secrets
import sqlite3
from collections import defaultdict, deque
from functools import partial
from typing import Any

import numpy as np

from psiz.collect import limits
from psiz.collect.limits import RateLimit, RefusedError
from psiz.collect.study import STIMULI_PATH, UNFILLED, OnlineStudy

N_AHEAD = 5  # trials that a page holds, to preload them and to outlast a lost connection
MIN_REJOINING_LINK = 16  # characters; a shorter link could be guessed
IDLE_MINUTES = 30  # after which someone unfinished no longer counts towards their condition
MAX_MS = 10**10

_compact = partial(json.dumps, separators=(",", ":"))

State = dict[str, Any]


class Sessions:
    """Call `join` and `answer` within a transaction. Both return what the page needs next.

    Attributes
    ----------
    files : dict
        The index of each stimulus, by the meaningless name under which it is served.
    """

    def __init__(self, db: sqlite3.Connection, study: OnlineStudy) -> None:
        self.db, self.study, self._settings, self._task = db, study, study.settings, study.task
        self.key = db.execute("SELECT key FROM study").fetchone()[0]
        self._chosen: dict[str, deque[list[int]]] = {}
        rows = {row["label"]: row for row in db.execute("SELECT * FROM stimuli")}
        self._id = {label: rows[label]["id"] for label in study.stimuli.labels}
        is_text = study.stimuli.media == "text"
        self._shown = {
            row["id"]: label if is_text else f"{STIMULI_PATH}/{row['key']}"
            for label, row in rows.items()
        }
        self.files = {} if is_text else {rows[name]["key"]: n for n, name in enumerate(self._id)}
        self._rng = np.random.default_rng()
        study.deal(self._rng)  # loads SciPy, which the first participants should not wait for
        self._newcomers = RateLimit(limits.MAX_NEW_SESSIONS_PER_MINUTE)
        self._requests = defaultdict[int, RateLimit](
            partial(RateLimit, limits.MAX_REQUESTS_PER_MINUTE)
        )

    def offer(self, chosen: dict[str, list[list[str]]]) -> None:
        """Replace the actively chosen trials that wait, given by condition as lists of labels."""
        waiting: dict[str, deque[list[int]]] = {condition: deque() for condition in chosen}
        for condition, trials in chosen.items():
            for labels in trials:
                # A worker that restarted may have read settings that were edited since.
                if self._task.can_show(labels) and all(label in self._id for label in labels):
                    waiting[condition].append([self._id[label] for label in labels])
        self._chosen = waiting

    def join(self, token: str, request: dict[str, Any]) -> State:
        """Resume a session or, with consent, start one. Nothing is stored without it."""
        if session := self._session(token):
            return self._state(session)
        link, settings = self._link(request.get("link", {})), self._settings
        participant = next((link[name] for name in settings.id_parameters if name in link), None)
        condition = link.get(settings.condition_parameter)
        lacks_condition = settings.condition_parameter and condition not in settings.conditions
        if lacks_condition or (settings.require_id and participant is None):
            raise RefusedError(403, "bad_link")
        query = "SELECT id, link FROM sessions WHERE participant = ?"
        if earlier := self.db.execute(query, [participant]).fetchone():
            self._rejoin(earlier, token, link)
        elif self._count() >= settings.max_participants:
            raise RefusedError(403, "full")
        elif request.get("consent") is not True:
            return {"needs_consent": True, "wording": self._wording(condition)}
        else:
            self._newcomers.spend()
            name = participant or f"guest-{secrets.token_hex(5)}"
            self._start(name, token, link, condition or self._emptiest_condition())
        return self._state(self._session(token))

    def answer(self, token: str, request: dict[str, Any]) -> State:
        """Store the answer to the session's next trial. Of two answers to one, the first stands."""
        if not (session := self._session(token)):
            raise RefusedError(401, "ended")
        number, times = request.get("trial"), request.get("choice_ms")
        if type(number) is not int or not 1 <= number <= session["n_given"]:
            raise RefusedError(409, "not_given")
        if number <= session["n_answered"]:
            return self._state(session)
        if number != session["n_answered"] + 1:
            raise RefusedError(409, "out_of_turn")
        if not (
            self._task.accepts(request.get("response"))
            and isinstance(times, list)
            and len(times) == len(request["response"])
            and all(map(_is_time, [*times, request.get("total_ms")]))
        ):
            raise RefusedError(400, "malformed")
        answer = [_compact(request["response"]), max(times), _compact(times), request["total_ms"]]
        self.db.execute(
            """UPDATE trials SET response = ?, rt_ms = ?, choice_ms = ?, total_ms = ?,
            answered = CURRENT_TIMESTAMP WHERE session = ? AND number = ?""",
            [*answer, session["id"], number],
        )
        self.db.execute(
            "UPDATE sessions SET n_answered = ?, last_seen = CURRENT_TIMESTAMP WHERE id = ?",
            [number, session["id"]],
        )
        return self._state(session | {"n_answered": number})

    def _session(self, token: str) -> dict[str, Any]:
        query = "SELECT * FROM sessions WHERE token_digest = ?"
        if not (row := self.db.execute(query, [_digest(token)]).fetchone()):
            return {}
        self._requests[row["id"]].spend()
        return dict(row)

    def _count(self) -> int:
        return self.db.execute("SELECT count(*) FROM sessions").fetchone()[0]

    def _link(self, given: Any) -> dict[str, str]:
        if not isinstance(given, dict):
            raise RefusedError(400, "malformed")
        link = {name: given[name] for name in self._settings.link_parameters if name in given}
        for value in link.values():
            is_text = isinstance(value, str) and value.isprintable()
            if not is_text or len(value) > limits.MAX_PARAMETER_LENGTH:
                raise RefusedError(403, "bad_link")
        return {k: v.strip() for k, v in link.items() if v.strip() and not UNFILLED.search(v)}

    def _rejoin(self, earlier: sqlite3.Row, token: str, link: dict[str, str]) -> None:
        """Another browser takes the session over, if it has the very same, unguessable link."""
        private = [v for name, v in link.items() if name != self._settings.condition_parameter]
        if json.loads(earlier["link"]) != link or len("".join(private)) < MIN_REJOINING_LINK:
            raise RefusedError(403, "in_use")
        query = "UPDATE sessions SET token_digest = ? WHERE id = ?"
        self.db.execute(query, [_digest(token), earlier["id"]])

    def _emptiest_condition(self) -> str:
        if not (names := list(self._settings.conditions)):
            return ""
        query = f"""SELECT condition, count(*) FROM sessions WHERE n_answered = n_trial
            OR last_seen > datetime('now', '-{IDLE_MINUTES} minutes') GROUP BY condition"""
        counts = dict(map(tuple, self.db.execute(query)))
        return min(names, key=lambda name: counts.get(name, 0) + self._rng.random())

    def _start(self, participant: str, token: str, link: dict[str, str], condition: str) -> None:
        settings, trials = self._settings, self.study.deal(self._rng)
        counts = [settings.n_practice, len(trials)]
        session = self.db.execute(
            """INSERT INTO sessions
            (participant, token_digest, link, condition, n_practice, n_trial)
            VALUES (?, ?, ?, ?, ?, ?)""",
            [participant, _digest(token), _compact(link), condition, *counts],
        ).lastrowid
        main = [number for number, trial in enumerate(trials, 1) if trial.phase == "main"]
        n_random = math.ceil(settings.random_share * len(main))
        may_be_chosen = set(self._rng.permutation(main)[n_random:].tolist())
        ids = list(self._id.values())
        self.db.executemany(
            """INSERT INTO trials (session, number, phase, may_be_chosen, stimuli)
            VALUES (?, ?, ?, ?, ?)""",
            [
                (session, number, phase, number in may_be_chosen, _compact([ids[i] for i in shown]))
                for number, (phase, shown) in enumerate(trials, 1)
            ],
        )

    def _state(self, session: dict[str, Any]) -> State:
        state = {
            key: session[key] for key in ("participant", "n_practice", "n_trial", "n_answered")
        }
        state["trials"] = self._give(session)
        state["wording"] = self._wording(session["condition"])
        if session["n_answered"] == session["n_trial"]:
            state["completion"] = self.study.completion()
        return state

    def _wording(self, condition: str | None) -> dict[str, str]:
        """What the condition says otherwise."""
        own, shared = self._settings.conditions.get(condition or "", {}), self._settings.wording
        return {name: text for name, text in own.items() if text != shared[name]}

    def _give(self, session: dict[str, Any]) -> list[dict[str, Any]]:
        """The next trials. One that was dealt at random gives way to a chosen one, if any waits."""
        last = min(session["n_answered"] + N_AHEAD, session["n_trial"])
        query = "SELECT * FROM trials WHERE session = ? AND number > ? AND number <= ?"
        rows = self.db.execute(query, [session["id"], session["n_answered"], last]).fetchall()
        chosen, trials = self._chosen.get(session["condition"]), []
        for row in rows:
            ids = json.loads(row["stimuli"])
            if chosen and row["may_be_chosen"] and row["number"] > session["n_given"]:
                ids = chosen.popleft()
                self.db.execute(
                    """UPDATE trials SET stimuli = ?, selection = 'active'
                    WHERE session = ? AND number = ?""",
                    [_compact(ids), session["id"], row["number"]],
                )
            trials.append({"trial": row["number"], "stimuli": [self._shown[i] for i in ids]})
        if last > session["n_given"]:
            self.db.execute("UPDATE sessions SET n_given = ? WHERE id = ?", [last, session["id"]])
        return trials


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def _is_time(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value <= MAX_MS
