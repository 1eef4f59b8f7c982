"""Observations as plain labels, so that tests can say what they expect."""

from collections import Counter

import pytest

import psiz


def judgments(obs, *, with_catch=False):
    """One tuple for each trial: the participant, then the judgment in labels."""
    rows = []
    for trial in range(len(obs)):
        if obs.is_catch[trial] and not with_catch:
            continue
        shown = [obs.stimulus_labels[i] for i in obs.stimulus_set[trial] if i >= 0]
        agent = None if obs.agent_labels is None else obs.agent_labels[obs.agent_id[trial]]
        if obs.kind == "rank":
            end = 1 + obs.n_select[trial]
            rows.append((agent, shown[0], tuple(shown[1:end]), frozenset(shown[end:])))
        elif obs.kind == "oddoneout":
            rows.append((agent, shown[-1], frozenset(shown[:-1])))
        elif obs.kind == "rate":
            rows.append((agent, frozenset(shown), obs.rating[trial]))
        elif obs.kind == "quadruplet":
            rows.append((agent, frozenset(shown[:2]), frozenset(shown[2:])))
        elif obs.kind == "arrange":
            places = zip(shown, *obs.xy[trial, : len(shown)].T, strict=True)
            rows.append((agent, frozenset(places)))
        else:
            piles = obs.pile[trial, : len(shown)]
            groups = [
                frozenset(s for s, p in zip(shown, piles, strict=True) if p == n) for n in piles
            ]
            rows.append((agent, frozenset(groups)))
    return rows


def counted(obs):
    return Counter(judgments(obs))


def read_text(folder, text, name="trials.csv", **options):
    path = folder / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return psiz.read(path, **{"verbose": False} | options)[0]


def left_out(obs):
    return list(zip(obs.reading.left_out["line"], obs.reading.left_out["reason"], strict=True))


def asked(folder, text, **options):
    """The error that reading raises."""
    with pytest.raises(psiz.readers.ReadError) as caught:
        read_text(folder, text, **options)
    return caught.value


def answered(folder, text, index=0, **options):
    """The observations that one of the error's answers leads to."""
    answer = asked(folder, text, **options).answers[index]
    return read_text(folder, text, **answer.added_to(options))


def ratings(obs):
    """Each rating as "participant:first-second=value", in any order."""
    found = (f"{who or ''}:{'-'.join(sorted(pair))}={x:g}" for who, pair, x in judgments(obs))
    return sorted(found)


def picks(obs):
    return [(query, *chosen) for _, query, chosen, _ in judgments(obs)]


def piles(*names):
    return frozenset(map(frozenset, names))
