"""A file's content, unpacked, as text or JSON."""

import bz2
import gzip
import io
import json
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from psiz._internal.storage import PathLike
from psiz.readers.errors import Answer, ReadError

MAX_FILE_BYTES = 2 * 2**30  # once unpacked

_NOT_TEXT = "is not a table that psiz can read. Save it as CSV (UTF-8) or xlsx."
_IS_TEXT = [Answer("If it is text in another encoding", {"encoding": ...})]
_MARKS_AND_SPACES = b"\xef\xbb\xbf\xff\xfe\x00 \t\r\n"
# How each format begins.
_SIGNATURES = {
    "xlsx": rb"PK\x03\x04",
    "npy": rb"\x93NUMPY",
    "mat": rb"MATLAB \d\.\d MAT-file",
    "rds": rb"X\n\0\0\0|A\r?\n[23]\r?\n\d{6}\r?\n",
    "rda": rb"RD[XA][23]\r?\n",
    "parquet": rb"PAR1\x15",
    "sav": rb"\$FL[23]@",
}
_COMPRESSIONS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}


class File(NamedTuple):
    """The bytes of a file, and its name for messages."""

    name: str
    data: bytes

    @property
    def format(self) -> str:
        """Either "json", "text" or one of the binary formats, going by the content."""
        for name, signature in _SIGNATURES.items():
            if re.match(signature, self.data):
                return name
        start = self.data[:400].translate(None, _MARKS_AND_SPACES)
        is_json = (
            start.startswith((b'{"', b"[{", b"[[", b'["')) or ".json" in Path(self.name).suffixes
        )
        return "json" if is_json else "text"

    def text(self, encoding: str | None = None) -> tuple[str, str]:
        """The text and its encoding: as given, or marked, or UTF-8, or Western European."""
        from bs4.dammit import UnicodeDammit

        if len(self.data) < 100 and not self.data.strip(_MARKS_AND_SPACES):
            raise ReadError(f"{self.name} is empty.")
        if encoding:
            try:
                text, used = self.data.decode(encoding).removeprefix("\ufeff"), encoding
            except (LookupError, UnicodeError) as error:
                raise ReadError(f"{self.name} is not {encoding!r} text: {error}") from None
        else:
            decoded = UnicodeDammit(self.data, user_encodings=["utf-8", "windows-1252"])
            text, used = decoded.unicode_markup or "", decoded.original_encoding or ""
            if decoded.contains_replacement_characters:  # which could make two labels one
                raise ReadError(f"{self.name} {_NOT_TEXT}", _IS_TEXT)
        if text.isspace():
            raise ReadError(f"{self.name} is empty.")
        if "\x00" in text:
            raise ReadError(f"{self.name} {_NOT_TEXT}", _IS_TEXT)
        return text, used

    def json(self, encoding: str | None = None) -> Any:
        """The JSON document, or a list of them where there is one on each line."""
        text = self.text(encoding)[0]
        decoder, documents, end = json.JSONDecoder(), [], 0
        try:
            while (start := _skip_space(text, end)) < len(text):
                document, end = decoder.raw_decode(text, start)
                documents.append(document)
        except json.JSONDecodeError as error:
            raise ReadError(
                f"{self.name}, line {error.lineno}, column {error.colno}: the JSON is cut off or "
                f"damaged ({error.msg})."
            ) from None
        except RecursionError:
            raise ReadError(f"{self.name} is nested too deeply to be a table.") from None
        return documents[0] if len(documents) == 1 else documents


def open_file(path: PathLike) -> File:
    """Read a file whole, unpacking gzip, bzip2, xz, or a zip archive of one file."""
    name, source = str(path), Path(path).expanduser()
    if source.is_dir():
        raise IsADirectoryError(f"{name} is a folder; give the files in it.")
    if not source.exists():
        raise FileNotFoundError(f"There is no file {name}.")
    _check_size(name, source.stat().st_size)
    data = source.read_bytes()
    try:
        for signature, unpack in _COMPRESSIONS.items():
            if re.match(signature, data):
                data = _read_limited(name, unpack(io.BytesIO(data)))
        if data.startswith(b"PK\x03\x04"):
            data = _unzip(name, data)
    except (
        OSError,
        EOFError,
        RuntimeError,
        zipfile.BadZipFile,
        zlib.error,
        lzma.LZMAError,
    ) as error:
        raise ReadError(f"{name} is truncated or damaged: {error}") from error
    return File(name, data)


def _unzip(name: str, data: bytes) -> bytes:
    archive = zipfile.ZipFile(io.BytesIO(data))
    _check_size(name, sum(member.file_size for member in archive.infolist()))
    if "[Content_Types].xml" in archive.namelist():  # a workbook
        return data
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
    ]
    if len(members) != 1:
        raise ReadError(
            f"{name} is an archive of {len(members)} files. Unpack it, or save it as CSV or xlsx."
        )
    return archive.read(members[0])


def _read_limited(name: str, stream: io.BufferedIOBase) -> bytes:
    chunks, size = [], 0
    while chunk := stream.read(2**24):
        _check_size(name, size := size + len(chunk))
        chunks.append(chunk)
    return b"".join(chunks)


def _check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise ReadError(f"{name} is larger than the limit of {MAX_FILE_BYTES / 2**30:g} GiB.")


def _skip_space(text: str, start: int) -> int:
    while start < len(text) and text[start].isspace():
        start += 1
    return start
