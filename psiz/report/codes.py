"""Neutral codes for participants. Reports are passed on, and platforms' ids identify people."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

HIDDEN = "[id]"
# Of Prolific, Mechanical Turk and e-mail: people whom the reading left out have no code.
_PLATFORM_ID = r"[0-9a-f]{24}|A(?=[A-Z]*\d)[0-9A-Z]{11,20}|[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"


def neutral_codes(names: Iterable[Any]) -> dict[str, str]:
    """A code for each name, in order. None looks like a name, which could be someone else's.

    >>> neutral_codes(["p2", "p1"])
    {'p2': 'anon-1', 'p1': 'anon-2'}
    """
    distinct = list(dict.fromkeys(map(str, names)))
    width = len(str(len(distinct)))
    return {name: f"anon-{number:0{width}}" for number, name in enumerate(distinct, 1)}


def redact(text: str, codes: Mapping[str, str]) -> str:
    """Replace the names in free text. One letter or a small number is a name only in quotes.

    >>> redact("Line 2 of ann_1.csv: '2' left early.", {"ann": "anon-1", "2": "anon-2"})
    "Line 2 of anon-1_1.csv: 'anon-2' left early."
    """
    names = sorted((name for name in codes if name and name in text), key=len, reverse=True)
    patterns = [
        rf"(?<='){re.escape(name)}(?=')"
        if len(name) < (5 if name.isdecimal() else 2)
        else re.escape(name)
        for name in names
    ]
    whole_word = rf"(?<![^\W_])(?:{'|'.join([*patterns, _PLATFORM_ID])})(?![^\W_])"
    return re.sub(whole_word, lambda found: codes.get(found[0], HIDDEN), text)
