"""The arguments of every command that reads judgments: the files, and `psiz.read`'s options."""

import dataclasses
import functools
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

import psiz
from psiz.cli.common import questions_as_flags


def _option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=f"Reading: {text}")


class Study(NamedTuple):
    parts: list[Any]  # observations, one set for each kind of trial
    catalog: Any
    title: str
    credit: str


@dataclasses.dataclass
class Source:
    """What to read, and how. Its fields become a command's arguments through `reads_judgments`."""

    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE",
            help="Files of judgments, which are joined by label; or a name from `psiz datasets`.",
        ),
    ]
    kind: Annotated[str | None, _option("NAME", "rank, oddoneout, rate or sort.")] = None
    labels: Annotated[Path | None, _option("FILE", "what the ids stand for.")] = None
    column: Annotated[
        list[str] | None,
        _option(
            "ROLE=NAME",
            "your name for a column, as participant=who or references=nw,ne. "
            "ROLE= turns a role off. Repeatable.",
            "--column",
            "--columns",
        ),
    ] = None
    drop: Annotated[
        list[str] | None, _option("COLUMN=VALUE", "leave out these rows. Repeatable.")
    ] = None
    errors: Annotated[str | None, _option("WHAT", "skip leaves impossible rows out.")] = None
    index_base: Annotated[int | None, _option("0|1", "the id of the first label.")] = None
    odd_column: Annotated[int | None, _option("N", "the bare column with the odd one.")] = None
    responses: Annotated[str | None, _option("WHAT", "a fourth column: boolean or count.")] = None
    answers: Annotated[str | None, _option("WHAT", "label, from0 or from1.")] = None
    n_select: Annotated[int | None, _option("N", "how many references were chosen.")] = None
    is_ranked: Annotated[
        bool | None, typer.Option(help="Reading: whether the order of choices counts.")
    ] = None
    higher_means: Annotated[str | None, _option("WHAT", "similar or dissimilar.")] = None
    scale: Annotated[str | None, _option("LOW,HIGH[,STEP]", "the rating scale.")] = None
    triangle: Annotated[str | None, _option("PART", "of a matrix: lower, upper or both.")] = None
    agents_in: Annotated[str | None, _option("WHERE", "rows, columns or files.")] = None
    sheet: Annotated[str | None, _option("NAME", "the worksheet.")] = None
    encoding: Annotated[str | None, _option("NAME", "the text encoding.")] = None
    decimal: Annotated[str | None, _option("MARK", "the decimal mark.")] = None

    def read(self) -> Study:
        """Read the files or load the data set, and say on stderr what was left out."""
        options = self._options()
        if self._names_a_data_set():
            if options:
                raise ValueError(f"{self.files[0]} is a data set, so it takes no reading options.")
            return _load(self.files[0])
        try:
            with questions_as_flags():
                read = _read_by_kind(self.files, options)
        except ValueError as error:
            raise ValueError(_with_flags(str(error))) from error
        parts = [obs for obs, _ in read]
        for obs in parts:
            typer.echo(_with_flags(str(obs.reading)), err=True)
        files = [Path(file) for obs in parts for file in obs.reading.files]
        title = files[0].name + f" and {len(files) - 1:,} more" * (len(files) > 1)
        is_bundled = files[0].resolve() == psiz.datasets.SIMULATED_COLORS.resolve()
        catalog = read[0][1] if len(read) == 1 or self.labels else None
        return Study(parts, catalog, title, _credit("simulated-colors") if is_bundled else "")

    def _names_a_data_set(self) -> bool:
        name = self.files[0]
        if len(self.files) > 1 or Path(name).is_file():
            return False
        return name.lower() in set(psiz.datasets.available().name.str.lower())

    def _options(self) -> dict[str, Any]:
        options = {name: value for name, value in vars(self).items() if value is not None}
        del options["files"]
        if entries := options.pop("column", None):
            options["columns"] = _lists("--column", entries, _LISTED_ROLES)
        if entries := options.pop("drop", None):
            options["drop"] = _lists("--drop", entries, set())
        if self.scale is not None:
            try:
                options["scale"] = [float(number) for number in self.scale.split(",")]
            except ValueError:
                raise typer.BadParameter("--scale takes LOW,HIGH, such as 1,7.") from None
        return options


def reads_judgments(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command whose first parameter is a `Source` the files and the reading options."""
    files, *flags = inspect.signature(Source).parameters.values()
    _, *own = inspect.signature(command).parameters.values()
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in [files, *own, *flags]]

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        command(Source(**{p.name: arguments.pop(p.name) for p in [files, *flags]}), **arguments)

    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapper


_LISTED_ROLES = {"references", "selected", "choices", "stimuli", "pair", "phase", "pile"}


def _lists(flag: str, entries: list[str], listed: set[str]) -> dict[str, list[str]]:
    lists: dict[str, list[str]] = {}
    for entry in entries:
        key, equals, value = entry.partition("=")
        if not equals:
            raise typer.BadParameter(f"{flag} takes two names with = between; got {entry!r}.")
        values = value.split(",") if key in listed else [value]
        lists.setdefault(key, []).extend(values if value or flag == "--drop" else [])
    return lists


def _read_by_kind(files: list[str], options: dict[str, Any]) -> list[tuple[Any, Any]]:
    def read(source: Any) -> tuple[Any, Any]:
        return psiz.read(source, verbose=False, **options)

    try:
        return [read(files)]
    except psiz.readers.MixedKindsError as error:
        return [read(group) for group in error.files_by_kind.values()]


def _load(name: str) -> Study:
    obs, catalog = psiz.datasets.load(name)
    return Study([obs], catalog, name, _credit(name))


def _credit(name: str) -> str:
    table = psiz.datasets.available()
    row = table[table.name.str.lower() == name.lower()].iloc[0]
    return f"{row.description}. {row.credit}. Licence: {row.licence}."


def _with_flags(message: str) -> str:
    """Restate the reader's advice, such as ``errors='skip'``, as the command line spells it."""

    def columns(match: re.Match[str]) -> str:
        roles = re.findall(r"'(\w+)': (\[.*?\]|[^,}]+)", match[1])
        return " ".join(
            f"--column {role}=" + re.sub(r"[][ ']|^None$", "", names) for role, names in roles
        )

    message = re.sub(r"\bcolumns=(\{.*?\})", columns, message)
    names = "|".join(field.name for field in dataclasses.fields(Source))
    return re.sub(
        rf"(?<=\s)(columns|{names})=(?:'(\w+)'|(?=[\s.,]))",
        lambda m: f"--{m[1].replace('_', '-').replace('columns', 'column')} {m[2] or ''}".strip(),
        message,
    )
