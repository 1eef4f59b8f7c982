"""Tables of numbers as R and pandas print them: aligned on the right, and wrapped into blocks."""

import re
from itertools import dropwhile, islice, pairwise

from psiz.readers.cells import MISSING, is_number
from psiz.readers.errors import ReadError

_LINE = re.compile(r"[^\r\n]+")
_TOKEN = re.compile(r"\S+")
_SIZE = re.compile(r"\[\d+ rows x \d+ columns\]")
_R_INDEX = re.compile(r"\[(\d+),\]|\[,(\d+)\]")
_MOST_TITLES = 6

_Block = tuple[list[str], dict[str, list[str]]]  # the names of the columns, and the cells by row


def printed_rows(name: str, text: str) -> dict[int, list[str]] | None:
    """The header and the rows by line, or None if the text is no printed table."""
    head = [line[0] for line in islice(_LINE.finditer(text), _MOST_TITLES + 2)]
    if (first := next((pair[0] for pair in pairwise(head) if _block(*pair)), None)) is None:
        return None
    numbered = dropwhile(lambda each: each[1] != first, enumerate(text.splitlines(), 1))
    lines = {n: line.rstrip(" \\") for n, line in numbered}
    lines = {n: line for n, line in lines.items() if line and not _SIZE.fullmatch(line)}
    pieces: list[list[int]] = []
    for number, line in lines.items():
        if line.startswith("  ") and not _R_INDEX.fullmatch(line.split()[0].replace("[,", "")):
            pieces.append([])
        if pieces:
            pieces[-1].append(number)
    blocks = [_block(*(lines[number] for number in piece)) for piece in pieces]
    if not blocks or None in blocks or len({tuple(block[1]) for block in blocks if block}) > 1:
        return None
    header, rows = [""], {row: [_plain(row)] for row in (blocks[0] or ([], {}))[1]}
    for columns, cells in filter(None, blocks):
        header += map(_plain, columns)
        for row, values in cells.items():
            rows[row] += values
    if "..." in header or {"..", "..."} & set(rows):
        raise ReadError(f"{name} was printed with rows or columns left out. Save it as CSV.")
    return dict(zip(pieces[0], [header, *rows.values()], strict=True))


def _block(header: str, *lines: str) -> _Block | None:
    """Each number ends under the end of its column's name, and a row's name before the first."""
    indent = len(header) - len(header.lstrip(" "))
    if indent < 2 or "\t" in header:
        return None
    rows: dict[str, dict[int, str]] = {}
    for line in lines:
        tokens = {token.end(): token[0] for token in _TOKEN.finditer(line)}
        name = line[: max((end for end in tokens if end <= indent), default=0)].strip()
        if not name or name in rows:
            return None
        rows[name] = {end: token for end, token in tokens.items() if end > indent}
    values = {value for row in rows.values() for value in row.values()}
    if not all(is_number(value) or value.lower() in MISSING or value == "..." for value in values):
        return None
    word_ends = [token.end() for token in _TOKEN.finditer(header.rstrip(" \\"))]
    ends = sorted({end for row in rows.values() for end in row})
    ends += [end for end in word_ends[-1:] if end > max(ends, default=0)]
    if len(ends) == len(word_ends) and all(
        0 <= a - b < 4 for a, b in zip(ends, word_ends, strict=True)
    ):
        word_ends = ends  # pandas pads numbers that name columns on the right
    if not ends or not set(ends) <= set(word_ends):
        return None
    columns = [header[start:end].strip() for start, end in pairwise([0, *ends])]
    return columns, {name: [row.get(end, "") for end in ends] for name, row in rows.items()}


def _plain(name: str) -> str:
    """R calls a row without a name [3,], and such a column [,3]."""
    return match[1] or match[2] if (match := _R_INDEX.fullmatch(name)) else name
