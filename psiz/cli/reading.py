"""The arguments of every command that reads judgments: the files, and `psiz.read`'s options."""

import csv
import functools
import inspect
import io
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

import psiz
from psiz.readers.options import OPTIONS, Option

_Files = Annotated[
    list[str],
    typer.Argument(
        metavar="FILE",
        help="Files of judgments, which are joined by label; or a name from `psiz datasets`.",
    ),
]
_FORMS: dict[str, tuple[Any, str]] = {
    "choice": (str, "NAME"),
    "text": (str, "NAME"),
    "count": (int, "N"),
    "file": (Path, "FILE"),
    "numbers": (str, "N,N"),
    "names": (list[str], "NAME"),
    "lists": (list[str], "NAME=VALUE"),
    "pairs": (list[str], "NAME=VALUE"),
}


class Input(NamedTuple):
    parts: list[Any]  # observations, one set for each kind of trial
    catalog: Any
    title: str
    credit: str


class Source(NamedTuple):
    """What to read, and the options of `psiz.read`. `reads_judgments` makes it of the flags."""

    files: list[str]
    options: dict[str, Any]

    def read(self) -> Input:
        """Read the files or load the data set, and say on stderr what was left out."""
        options = self.options
        if self._names_a_data_set():
            if options:
                raise ValueError(f"{self.files[0]} is a data set, so it takes no reading options.")
            return _load(self.files[0])
        read = _read_by_kind(self.files, options)
        parts = [obs for obs, _ in read]
        for obs in parts:
            typer.echo(str(obs.reading), err=True)
        files = [Path(file) for obs in parts for file in obs.reading.files]
        title = files[0].name if len(files) == 1 else f"{len(files):,} files"
        is_bundled = files[0].resolve() == psiz.datasets.SIMULATED_COLORS.resolve()
        catalog = read[0][1] if len(read) == 1 or "labels" in options else None
        return Input(parts, catalog, title, _credit("simulated-colors") if is_bundled else "")

    def _names_a_data_set(self) -> bool:
        from psiz.readers.collected.database import is_study

        name = self.files[0]
        if len(self.files) > 1 or Path(name).is_file() or is_study(name):
            return False
        return name.lower() in set(psiz.datasets.available().name.str.lower())


def reads_judgments(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command whose first parameter is a `Source` the files and the reading options."""
    keyword = inspect.Parameter.KEYWORD_ONLY
    _, *own = inspect.signature(command).parameters.values()
    parameters = [
        inspect.Parameter("files", keyword, annotation=_Files),
        *(each.replace(kind=keyword) for each in own),
        *(
            inspect.Parameter(name, keyword, default=None, annotation=_declared(option))
            for name, option in OPTIONS.items()
        ),
    ]

    @functools.wraps(command)
    def wrapper(files: list[str], **arguments: Any) -> None:
        typed = {name: entry for name in OPTIONS if (entry := arguments.pop(name)) is not None}
        options = {name: _parsed(OPTIONS[name], entry) for name, entry in typed.items()}
        command(Source(files, options), **arguments)

    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapper


def as_flags(name: str, value: Any) -> str:
    """An option of a reader, as it is typed in a shell."""
    flag = _flag(name)
    if value is None:
        return f"no {flag}"
    if isinstance(value, bool):
        return flag if value else flag.replace("--", "--no-")
    if isinstance(value, dict):
        return " ".join(f"{flag} {shlex.quote(f'{k}={_typed(v)}')}" for k, v in value.items())
    return f"{flag} {shlex.quote(_typed(value))}"


def _flag(name: str) -> str:
    return "--column" if name == "columns" else f"--{name.replace('_', '-')}"


def _typed(value: Any) -> str:
    if isinstance(value, list | tuple):
        line = io.StringIO()
        csv.writer(line, lineterminator="").writerow(map(_typed, value))
        return line.getvalue()
    return "..." if value is ... else "" if value is None else str(value)


def _declared(option: Option) -> Any:
    """The annotation from which Typer makes an option's flag."""
    kind, metavar = _FORMS[option.form]
    if option.listed:
        kind, metavar = type(next(iter(option.listed))), "|".join(map(str, option.listed))
    text = f"Reading: {option.help}" + f" Example: {option.example}" * bool(option.example)
    text += " (repeatable)" * (kind == list[str])
    if kind is bool:
        return Annotated[bool | None, typer.Option(help=text)]
    names = dict.fromkeys([_flag(option.name), f"--{option.name.replace('_', '-')}"])
    return Annotated[kind | None, typer.Option(*names, metavar=metavar, help=text)]


def _parsed(option: Option, entry: Any) -> Any:
    flag = _flag(option.name)
    if option.form == "numbers":
        try:
            return [float(number) for number in entry.split(",")]
        except ValueError:
            raise typer.BadParameter(f"{flag} takes numbers, such as {option.example}.") from None
    if option.form == "names":
        return [name for text in entry for name in text.split(",")]
    if option.form not in ("lists", "pairs"):
        return entry
    found: dict[str, Any] = {}
    for text in entry:
        key, equals, value = text.partition("=")
        if not equals:
            raise typer.BadParameter(f"{flag} takes two names with = between; got {text!r}.")
        if option.form == "pairs":
            found[key] = value or None
        else:  # a cell is one value, commas and all; columns come in lists
            values = next(csv.reader([value])) if option.name == "columns" else [value]
            found.setdefault(key, []).extend(values)
    return found


def _read_by_kind(files: list[str], options: dict[str, Any]) -> list[tuple[Any, Any]]:
    try:
        return [psiz.read(files, verbose=False, **options)]
    except psiz.readers.MixedKindsError as error:
        return [
            psiz.read(group, verbose=False, **error.options_by_kind[kind])
            for kind, group in error.files_by_kind.items()
        ]


def _load(name: str) -> Input:
    obs, catalog = psiz.datasets.load(name)
    return Input([obs], catalog, name, _credit(name))


def _credit(name: str) -> str:
    table = psiz.datasets.available()
    row = table[table.name.str.lower() == name.lower()].iloc[0]
    return f"{row.description}. {row.credit}. Licence: {row.licence}."
