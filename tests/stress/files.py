"""Tables as people save them, and as accidents leave them."""

import csv
import gzip
import io
from dataclasses import dataclass

import openpyxl
from hypothesis import strategies as st

LABELS = ["007", "7", "1.0", "NA", "café", "a,b", "a;b", 'say "x"', "two words", "œuf €", "x|y"]


@dataclass
class Habits:
    """One way to save rows whose first is a header. Floats stand for numbers."""

    container: str
    separator: str
    encoding: str
    line_end: str
    quoting: int
    has_decimal_commas: bool
    title: list[str]
    has_blank_rows: bool
    is_upper_case: bool

    def save(self, path, rows):
        header, *body = rows
        header = [name.upper() for name in header] if self.is_upper_case else header
        body = [row for one in body for row in [one, []][: 1 + self.has_blank_rows]]
        rows = [self.title] * bool(self.title) + [header, *body]
        if self.container == "xlsx":
            book = openpyxl.Workbook()
            for row in rows:
                book.active.append(row)
            book.save(path)
            return path
        text = io.StringIO()
        dialect = {"delimiter": self.separator, "lineterminator": self.line_end}
        writer = csv.writer(text, quoting=self.quoting, **dialect)
        writer.writerows([*map(self._cell, row)] for row in rows)
        data = text.getvalue().encode(self.encoding)
        path.write_bytes(gzip.compress(data, mtime=0) if self.container == "gzip" else data)
        return path

    def _cell(self, value):
        is_european = isinstance(value, float) and self.has_decimal_commas and self.separator != ","
        return str(value).replace(".", ",") if is_european else value


HABITS = st.builds(
    Habits,
    st.sampled_from(["text", "text", "text", "gzip", "xlsx"]),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.booleans(),
    st.sampled_from([[], ["Pilot study, second wave"]]),
    st.booleans(),
    st.booleans(),
)


@st.composite
def damaged(draw, data):
    """The bytes cut off, or with a stretch lost, doubled or replaced."""
    start = draw(st.integers(0, len(data)))
    end = min(start + draw(st.integers(0, 30)), len(data))
    junk = draw(st.binary(max_size=3) | st.sampled_from([b'"', b",", b"\n", b"-", b"1e999"]))
    middle = draw(st.sampled_from([None, b"", data[start:end] * 2, junk]))
    return data[:start] if middle is None else data[:start] + middle + data[end:]
