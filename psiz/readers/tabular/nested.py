"""Cells that hold more than one value: lists, JSON objects, markup and pairs."""

import ast
import html
import json
import os
import re
import warnings
from collections.abc import Sequence
from itertools import product
from typing import Any

from psiz.export import unguard
from psiz.readers.cells import IS_MEDIA, as_text

LIST_MARKS = (";", "|", ",")
# What may stand between stimuli in one text. Labels often hold the later ones themselves.
_CLEAR = (r"\s+(?:vs\.?|versus)\s+|_vs_", r"\s+[-\u2013\u2014/&]\s+", ";", r"\|", ",", r"\s+and\s+")
_UNCLEAR = ("__", "[-\u2013]", "_", "/", r"\s+")
_SOURCE = re.compile(
    r"""<(?:img|audio|video|source)\b[^>]*?\bsrc\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""",
    re.IGNORECASE,
)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_BOUNDARY = re.compile(r"[\W_]")
_MOST_CUTS = 4
_N_SAMPLE = 30


def literal(text: str) -> Any:
    """The list or dict that a cell spells in JSON or as Python prints it, or None."""
    if text[:1] + text[-1:] not in ("[]", "{}", "()"):
        return None
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        try:
            with warnings.catch_warnings(action="ignore"):  # about backslashes in paths
                value = ast.literal_eval(text)  # which runs no code
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return None
    return list(value) if isinstance(value, tuple) else value


def listed(text: str, mark: str | None = None) -> list[str] | None:
    """The entries of a list in brackets or, given its `mark`, of a plain one.

    >>> listed("['oak', 2.0]"), listed("oak; elm", ";"), listed("oak; elm")
    (['oak', '2'], ['oak', 'elm'], None)
    """
    if isinstance(value := literal(text), list):
        return [unguard(x) if type(x) is str else as_text(x) for x in value]
    return [part.strip() for part in text.split(mark)] if mark and text else None


def media_in(text: str) -> list[str]:
    """The files that markup shows."""
    return [html.unescape("".join(groups)) for groups in _SOURCE.findall(text)]


def without_markup(text: str) -> str:
    """The one file that markup shows, or else its words.

    >>> without_markup("<img src='a b.png'>"), without_markup("<p>oak</p>"), without_markup("<")
    ('a b.png', 'oak', '<')
    """
    if "<" not in text or not _TAG.search(text):
        return text
    if files := media_in(text):
        return files[0] if len(files) == 1 else text
    return " ".join(html.unescape(_TAG.sub(" ", text)).split()) or text


def stimuli_in(texts: Sequence[str], *, is_sure: bool = True) -> list[list[str]] | None:
    """The stimuli that each text names, or None if most do not name several.

    Unless it `is_sure` that they do, only a clear separator counts.

    >>> stimuli_in(["dry leaf,wet-sand", "wet-sand,oak", ""])
    [['dry leaf', 'wet-sand'], ['wet-sand', 'oak'], []]
    """
    n_filled = sum(map(bool, texts))
    stated = [listed(text) or media_in(text) for text in texts]
    if 2 * sum(len(parts) > 1 for parts in stated) > n_filled:
        is_nested = any(part.startswith("[") for parts in stated for part in parts)
        return None if is_nested else [[*map(without_markup, parts)] for parts in stated]
    plain = [*map(without_markup, texts)]
    for marks in [_CLEAR, _UNCLEAR][: 1 + is_sure]:
        readings = [found for mark in marks if (found := _split_alike(plain, mark))]
        if readings:
            return min(readings, key=_badness)
    return None


def pairs_in(headings: Sequence[str]) -> list[list[str]] | None:
    """The pair that each heading names, without the wording that all of them share.

    >>> pairs_in(["How alike are a and b?", "How alike are a and c?", "How alike are b and c?"])
    [['a', 'b'], ['a', 'c'], ['b', 'c']]
    """

    def cut(start: int, end: int, some: Sequence[str]) -> list[list[str]] | None:
        found = stimuli_in([heading[start : len(heading) - end].strip() for heading in some])
        return found if found and {len(pair) for pair in found} <= {0, 2} else None

    cuts = product(_shared_cuts(headings), _shared_cuts([text[::-1] for text in headings]))
    some = headings[:: len(headings) // _N_SAMPLE + 1]
    readings = {each: found for each in cuts if (found := cut(*each, some))}
    return cut(*min(readings, key=lambda x: _badness(readings[x])), headings) if readings else None


def _shared_cuts(texts: Sequence[str]) -> list[int]:
    """0, and the last few word boundaries within the start that all texts share."""
    shared = os.path.commonprefix(list(texts))  # noqa: RUF071 (these are no paths)
    return [*[match.end() for match in _BOUNDARY.finditer(shared)][: -_MOST_CUTS - 1 : -1], 0]


def _split_alike(texts: list[str], mark: str) -> list[list[str]] | None:
    """The texts in parts, where most have equally many. The others have none."""
    if len(texts) > 10 * _N_SAMPLE and not _split_alike(texts[:: len(texts) // _N_SAMPLE], mark):
        return None
    split = [[part.strip() for part in re.split(mark, text)] for text in texts]
    sizes = sorted(len(parts) for parts, text in zip(split, texts, strict=True) if text)
    if not sizes or (size := sizes[len(sizes) // 2]) < 2:
        return None
    found = [parts if len(parts) == size and _are_alike(parts) else [] for parts in split]
    return found if 2 * sum(map(bool, found)) > len(sizes) else None


def _are_alike(parts: list[str]) -> bool:
    """Whether all name files or none does, unlike the parts of img/red_1.png."""
    return all(parts) and len({bool(IS_MEDIA.fullmatch(part)) for part in parts}) == 1


def _badness(found: list[list[str]]) -> tuple[int, int]:
    """The best way to split texts suits the most of them, and yields the fewest stimuli."""
    return -sum(map(bool, found)), len({part for parts in found for part in parts})
