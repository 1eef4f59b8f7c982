"""Tell the trials of an experiment from its other screens, and the stimuli from the wording."""

import os
import re
from collections import Counter
from itertools import chain

import numpy as np

from psiz.readers.cells import IS_MEDIA, TRUTH, is_number
from psiz.readers.layouts.names import is_prose
from psiz.readers.tabular import nested

_ASKS_FOR_ODD = re.compile(
    r"odd[- ]one|(not|n.t) (belong|fit)|most (different|dissimilar)|least (similar|a?like)",
    re.IGNORECASE,
)
_BUTTON = re.compile(
    r"(i )?(continue|next|back|ok|(dis)?agree|consent|accept|decline|(fe)?male)\b.*"
)


def without_instructions(entries: list[list[str]]) -> list[list[str]]:
    """Blank the screens that split by chance: they share no part with the many that do."""
    counts = Counter(part for parts in entries for part in set(parts))
    is_lone = [bool(parts) and all(counts[part] == 1 for part in parts) for parts in entries]
    has_prose = [any(map(is_prose, parts)) for parts in entries]
    n_screen = sum(map(bool, entries))
    is_rare, is_prose_rare = 10 * sum(is_lone) <= n_screen, 2 * sum(has_prose) < n_screen
    return [
        [] if lone and (is_rare or (prose and is_prose_rare)) else parts
        for parts, lone, prose in zip(entries, is_lone, has_prose, strict=True)
    ]


def pairs_among_prose(texts: list[str]) -> list[list[str]] | None:
    """The pairs in questions such as "How alike are ash and oak?"."""
    plain = [*map(nested.without_markup, texts)]
    start = Counter(text[:5] for text in plain if text).most_common(1)[0][0]
    asked = [text for text in plain if text.startswith(start)]
    if (pairs := nested.pairs_in(asked)) is None or 2 * len(asked) < sum(map(bool, plain)):
        return None
    found = dict(zip(asked, pairs, strict=True))
    return [found.get(text, []) for text in plain]


def ask_for_odd(prompts: set[str]) -> bool:
    """Whether the screens ask for the odd one. Many wordings would each name a query."""
    return len(prompts) < 3 and all(map(_ASKS_FOR_ODD.search, prompts))


def has_fixed_buttons(codes: np.ndarray, lists: list[list[str]], *, is_rated: bool) -> bool:
    """Whether most screens offer the same buttons: a scale, or keys."""
    counts = np.bincount(codes, minlength=1)
    if counts.max() < max(1 if is_rated else 2, 0.6 * len(codes)):
        return False
    buttons = lists[int(counts.argmax())]
    is_short = all(is_number(text) or len(text) == 1 for text in buttons)
    return is_rated or is_short or (len(buttons) > 3 and not any(map(IS_MEDIA.fullmatch, buttons)))


def are_forms(
    lists: list[list[str]],
    codes: np.ndarray,
    queries: np.ndarray,
    query_codes: np.ndarray,
    has_list: np.ndarray,
) -> np.ndarray:
    """Which screens ask something else, such as consent: unlike the trials, and sharing nothing."""
    counts, shown = Counter(chain.from_iterable(lists)), set(queries[query_codes[has_list]])
    unseen = {entry for entry, count in counts.items() if count < 5 and entry not in shown}
    rare = {n: frozenset(x) for n, x in enumerate(lists) if unseen.issuperset(x)} if unseen else {}
    n_order = Counter(rare.values())  # the same buttons may come in several orders
    is_apart = np.zeros(len(lists), bool)
    is_apart[list(rare)] = [all(counts[x] == n_order[each] for x in each) for each in rare.values()]
    if not (is_apart := is_apart[codes] & has_list).any():
        return is_apart
    has_text = np.array([not any(map(IS_MEDIA.fullmatch, entries)) for entries in lists], bool)
    has_reply = np.array([any(map(_is_reply, entries)) for entries in lists], bool)
    is_question = np.array([*map(is_prose, queries)], bool)[query_codes]
    traits = [has_text[codes], is_question, is_question & has_reply[codes]]
    is_rare = [trait & (trait[has_list].mean() < 0.5) for trait in traits]
    return is_apart & np.any(is_rare, axis=0)


def _is_reply(text: str) -> bool:
    return not is_number(text) and (text.lower() in TRUTH or bool(_BUTTON.fullmatch(text.lower())))


def without_question(queries: np.ndarray, asked: set[str], offered: set[str]) -> np.ndarray:
    """Take "ash" from "Which is more like ash?", if that makes the queries stimuli on offer."""
    if len(asked) < 2 or asked & offered or not all(map(is_prose, asked)):
        return queries
    start = os.path.commonprefix(list(asked)).rfind(" ") + 1  # noqa: RUF071 (these are no paths)
    shared_end = os.path.commonprefix([text[::-1] for text in asked])[::-1]  # noqa: RUF071
    for end in range(len(shared_end) + 1):
        cut = {text: text[start : len(text) - end].strip("\"' ") for text in asked}
        if 2 * len(offered.intersection(cut.values())) > len(cut):
            return np.array([cut.get(text, text) for text in queries], object)
    return queries
