"""Short names for long labels, such as web addresses."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

MAX_CHARACTERS = 28


def abbreviated(labels: Iterable[Any], most: int = MAX_CHARACTERS) -> list[str]:
    """Cut long labels in the middle or, if that makes two alike, at whichever end does not.

    A long start that they share goes first. Labels that no cut keeps apart stay longer.

    >>> abbreviated(f"https://example.org/stimuli/birds/{name}.png" for name in ["jay", "jackdaw"])
    ['…jay.png', '…jackdaw.png']
    """
    names = _without_shared_start([" ".join(str(label).split()) for label in labels], most)

    def cut(n_head: int) -> list[str]:
        n_tail = most - 1 - n_head
        return [
            name if len(name) <= most else f"{name[:n_head]}…{name[len(name) - n_tail :]}"
            for name in names
        ]

    best = max(map(cut, [most // 2, most - 1, 0]), key=lambda cuts: len(set(cuts)))
    counts = Counter(best)
    return [short if counts[short] == 1 else name for short, name in zip(best, names, strict=True)]


def _without_shared_start(names: list[str], most: int) -> list[str]:
    long = list({name for name in names if len(name) > most})
    shared = os.path.commonprefix(long) if len(long) > 1 else ""  # noqa: RUF071 (any text)
    start = re.match(r".*[\W_]|", shared).end()  # type: ignore[union-attr]
    if start < most // 2:
        return names
    return [f"…{name[start:]}" if len(name) > most else name for name in names]
