"""Whether the mark in 1.200 or 1,200 is decimal or groups thousands."""

import re
from collections.abc import Callable, Iterable

import numpy as np

_OTHER = {".": ",", ",": "."}
_SIGN = "[-+\u2212]?"
_EITHER = r"[1-9]\d{0,2}[.,]\d{3}"

# These search many cells at once, one on each line.
_DOUBTFUL = re.compile(rf"^{_SIGN}({_EITHER})$", re.MULTILINE)
_WHOLE = re.compile(r"^[1-9]\d{0,17}$", re.MULTILINE)
_PROOF = {
    mark: re.compile(
        rf"^{_SIGN}(?:(?!{_EITHER}$)[\d{other} \u00a0\u202f'\u2019]*[{mark}]\d+([eE][-+]?\d+)?"
        rf"|[1-9]\d{{0,2}}([{other}]\d{{3}}){{2,}})$",
        re.MULTILINE,
    )
    for mark, other in _OTHER.items()
}


def is_doubtful(text: str) -> bool:
    """Whether a cell is a number under either decimal mark, but not the same one."""
    return _DOUBTFUL.fullmatch(text) is not None


def proven_marks(texts: Iterable[str]) -> set[str]:
    """The decimal marks that some number needs, as 0,5 and 1.200.000 need the comma."""
    lines = "\n".join(texts)
    if "." not in lines and "," not in lines:
        return set()
    return {mark for mark, proof in _PROOF.items() if proof.search(lines)}


def decimal_mark(
    texts: Iterable[str], of_file: Callable[[str], str | None], typical: float | None = None
) -> str | None:
    """The decimal mark of a column, or None if it cannot be told.

    Parameters
    ----------
    of_file : callable
        Given the mark in doubt, returns the decimal mark that the rest of the file suggests.
    typical : float, optional
        The size of such numbers, within a factor of 30.

    >>> decimal_mark(["1.200", "0,5"], lambda _: None), decimal_mark(["950", "1.200"], str)
    (',', None)
    """
    lines = "\n".join(texts)
    if "." not in lines and "," not in lines:
        return "."
    if "," not in lines and _PROOF["."].search(lines):  # the usual case, settled by the first cell
        return "."
    proven, doubtful = proven_marks([lines]), _DOUBTFUL.findall(lines)
    if not doubtful:
        return "," if "," in proven else "."
    marks = {text[-4] for text in doubtful}
    if proven or len(marks) > 1:
        return proven.pop() if len(proven) == 1 else None

    mark = marks.pop()
    size = np.median([float(text.replace(",", ".")) for text in doubtful])

    def nearest(expected: float) -> str:
        return mark if expected < size * 1000**0.5 else _OTHER[mark]

    by_neighbors = None
    if whole := _WHOLE.findall(lines):
        # A program that writes 2 for 2.000 does not write 1.200 for 1.2.
        is_padded = any(text.endswith("0") for text in doubtful)
        by_neighbors = _OTHER[mark] if is_padded else nearest(np.median([*map(float, whole)]))
    if typical is not None and by_neighbors in (None, nearest(typical)):
        return nearest(typical)
    suggested = of_file(mark)
    return suggested if by_neighbors in (None, suggested) else None
