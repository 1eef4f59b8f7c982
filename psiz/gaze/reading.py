"""Read fixations, boxes and trials, and count the fixations in each box."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from psiz._internal import checks
from psiz.gaze.bag import Bag, box_of
from psiz.readers.cells import SUMMARIES, key
from psiz.readers.errors import ReadError
from psiz.readers.tabular import Table, read_table

_PEOPLE = ("participant", "reader", "subject", "person")
NAMES = {
    "participant": (*_PEOPLE, *(f"{name} id" for name in _PEOPLE), "recording session label"),
    "trial": ("trial", "trial id", "trial index"),
    "text": ("text", "text id", "stimulus", "passage", "page"),
    "x": ("x", "fixation x", "fix x", "current fix x"),
    "y": ("y", "fixation y", "fix y", "current fix y"),
    "duration": ("duration", "duration ms", "fixation duration", "dur", "current fix duration"),
    "word": ("word", "word id", "region", "aoi", "label", "ia label"),
}
GEOMETRY = ("x", "y", "left", "top", "right", "bottom", "width", "height")
_EXPECTED = [*GEOMETRY, *(name for names in NAMES.values() for name in names)]


def read(
    fixations: Any,
    boxes: Any,
    trials: Any = None,
    *,
    columns: dict[str, str] | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Bag:
    """Make a bag of fixations from three tables, each a path or a DataFrame.

    Parameters
    ----------
    fixations
        A row per fixation: ``x``, ``y``, perhaps ``duration``, and whichever of ``participant``,
        ``trial`` and ``text`` tell its trial.
    boxes
        A row per word or region: ``word``, the top left corner ``x`` and ``y``, ``width`` and
        ``height`` (or ``left``, ``top``, ``right`` and ``bottom``). Columns that the trials have
        too, such as ``text``, say which trials saw the box.
    trials : optional
        A row per trial, or per participant, with what is to be predicted. Without it, that is
        looked for among the columns of `fixations`.
    columns : dict, optional
        Your names for "participant", "trial", "text", "x", "y", "duration" or "word".
    encoding, decimal : str, optional
        Needed only where the files do not settle them.
    """
    names = dict(NAMES)
    for role, name in (columns or {}).items():
        checks.option("Each key of columns", role, NAMES)
        names[role] = (name,)
    options: dict[str, Any] = {"expect": _EXPECTED, "encoding": encoding, "decimal": decimal}
    looks, layout, listed = (
        None if source is None else _filled(read_table(source, **options))
        for source in (fixations, boxes, trials)
    )
    assert looks is not None and layout is not None
    trial_of, table = _trials(looks, listed, names)
    points = np.column_stack(
        [looks.numbers(looks.require(*names[a]), missing=np.nan) for a in "xy"]
    )
    shared = _layout_columns(layout, table, names)
    screen_of_box, screen_of_trial = _match(layout, table, shared, "has no boxes")
    edges = _edges(layout)
    word_of_box, vocabulary = _vocabulary(layout, names, screen_of_box, edges)

    word = np.full(len(looks), -1)
    on_screen = pd.Series(screen_of_box).groupby(screen_of_box).indices
    for screen, rows in pd.Series(word).groupby(screen_of_trial[trial_of]).indices.items():
        box = box_of(points[rows], edges[on_screen[screen]])
        word[rows[box >= 0]] = word_of_box[on_screen[screen][box[box >= 0]]]
    if not (hit := word >= 0).any():
        raise ReadError(f"No fixation of {looks.name} is in a box of {layout.name}. Same units?")

    def total(values: np.ndarray) -> sparse.csr_array:
        places = trial_of[hit].astype(np.int32), word[hit].astype(np.int32)
        return sparse.csr_array((values[hit], places), shape=(len(table), len(vocabulary)))

    dwell = None
    if "duration" in (columns or {}) or looks.find(*names["duration"]):
        name = looks.require(*names["duration"])
        durations = looks.numbers(name, missing=np.nan)
        looks.check(name, (durations >= 0) | ~hit, "is not a duration of 0 or more")
        dwell = total(durations)
    first_box = np.unique(screen_of_box, return_index=True)[1][screen_of_trial]
    bag = Bag(
        counts=total(np.ones(len(looks))),
        dwell=dwell,
        vocabulary=vocabulary,
        participant=table.text(table.require(*names["participant"]), allow_blank=False),
        text=vocabulary["text"].to_numpy(object)[word_of_box[first_box]],
        n_outside=np.bincount(trial_of[~hit], minlength=len(table)),
        table=table,
        n_unrecorded=0 if listed is None else len(listed) - len(set(table.lines.tolist())),
    )
    return bag.subset(np.arange(len(bag)))  # drops the texts that nobody read


def _filled(table: Table) -> Table:
    if not len(table):
        raise ReadError(f"{table.name} has no rows below its header.")
    return table


def _trials(
    looks: Table, listed: Table | None, names: dict[str, tuple[str, ...]]
) -> tuple[np.ndarray, Table]:
    """Each fixation's trial, and a table with a row per trial."""
    roles = {role: looks.find(*names[role]) for role in ("participant", "trial", "text")}
    own = {role: column for role, column in roles.items() if column}
    if not own:
        looks.require(*names["participant"])
    for column in own.values():
        codes, texts = looks.codes(column)
        if key(texts[codes[-1]]) in SUMMARIES and np.sum(codes == codes[-1]) == 1:
            raise ReadError(f"{looks.where(len(looks) - 1)} sums up the other rows; remove it.")
    trial_of = _codes([looks.codes(column)[0] for column in own.values()])
    first = np.unique(trial_of, return_index=True)[1]
    seen = looks.take(first)
    measures = [looks.find(*names[role]) for role in ("x", "y", "duration")]
    seen.data = {
        name: seen.data[name]
        for name, values in looks.data.items()
        if name in own.values() or (name not in measures and _is_constant(values, first[trial_of]))
    }
    if listed is None:
        return trial_of, seen

    shared = [(found, own[role]) for role in own if (found := listed.find(*names[role]))]
    if not shared:
        raise ReadError(f"{listed.name} needs a column {checks.listing(own.values())}.")
    of_listed, of_seen = _match(listed, seen, shared, f"is not in {listed.name}")
    listed.check(shared[-1][0], ~pd.Index(of_listed).duplicated(), "is listed twice")
    order = np.argsort(of_seen, kind="stable")  # the trials come in the order of their own table
    table, seen, trial_of = (
        listed.take(of_seen[order]),
        seen.take(order),
        np.argsort(order)[trial_of],
    )
    table.data |= {name: values for name, values in seen.data.items() if not table.find(name)}
    return trial_of, table


def _is_constant(values: np.ndarray, first_of_trial: np.ndarray) -> bool:
    return bool(((values == values[first_of_trial]) | pd.isna(values)).all())


def _layout_columns(
    layout: Table, trials: Table, names: dict[str, tuple[str, ...]]
) -> list[tuple[str, str]]:
    """The columns of the boxes, and of the trials, that say which boxes a trial saw."""
    own = {*map(key, GEOMETRY), key(layout.require(*names["word"]))}
    # A column that differs for each box numbers the rows, even if the trials have one like it.
    repeating = [name for name in layout.columns if len(layout.codes(name)[1]) < len(layout)]
    shared = {name: trials.find(name) for name in repeating if key(name) not in own}
    for role in ("participant", "trial", "text"):
        if column := layout.find(*names[role]):
            found = trials.find(*names[role])
            if found is None and len(layout.codes(column)[1]) > 1 and not any(shared.values()):
                raise ReadError(
                    f"{layout.name} has boxes for several values of {column!r}, but {trials.name} "
                    "has no such column to say which were seen."
                )
            shared[column] = found
    text = trials.find(*names["text"])
    pairs = [(name, found) for name, found in shared.items() if found]
    if text and not pairs and len(trials.codes(text)[1]) > 1:
        raise ReadError(f"{trials.name} has several texts, so {layout.name} needs a {text!r} too.")
    return pairs


def _match(
    known: Table, asked: Table, shared: list[tuple[str, str]], problem: str
) -> tuple[np.ndarray, np.ndarray]:
    """Codes for the rows of both tables, equal where the `shared` columns are."""
    texts = [np.concatenate([known.text(a), asked.text(b, allow_blank=False)]) for a, b in shared]
    codes = _codes([pd.factorize(t)[0] for t in texts] or [np.zeros(len(known) + len(asked), int)])
    of_known, of_asked = codes[: len(known)], codes[len(known) :]
    if (is_new := of_asked > of_known.max()).any():
        row = int(np.argmax(is_new))
        values = ", ".join(f"{name} {asked.quote(row, name)}" for _, name in shared)
        raise ReadError(f"{asked.where(row)}: {values} {problem}.")
    return of_known, of_asked


def _codes(parts: list[np.ndarray]) -> np.ndarray:
    """A code for each combination, in order of appearance."""
    codes = np.zeros(len(parts[0]), np.int64)
    for part in parts:
        codes = pd.factorize(codes * (int(part.max()) + 1) + part)[0]
    return codes


def _edges(layout: Table) -> np.ndarray:
    starts = [layout.numbers(layout.require(*names)) for names in (("left", "x"), ("top", "y"))]
    ends = []
    for start, size, end in zip(starts, ("width", "height"), ("right", "bottom"), strict=True):
        column = layout.require(size, end)
        ends.append(layout.numbers(column) + (start if layout.find(size) else 0))
        layout.check(column, ends[-1] > start, "leaves the box empty (y grows downward)")
    return np.column_stack([*starts, *ends])


def _vocabulary(
    layout: Table, names: dict[str, tuple[str, ...]], screen: np.ndarray, edges: np.ndarray
) -> tuple[np.ndarray, pd.DataFrame]:
    """Each box's word, and the words: the same in each layout of a text, and one per occurrence."""
    text = layout.find(*names["text"])
    words = pd.DataFrame(edges, columns=["left", "top", "right", "bottom"])
    words.insert(0, "word", layout.text(layout.require(*names["word"])))
    words.insert(0, "text", layout.text(text) if text else "")
    n_text = words.groupby(screen)["text"].nunique()
    if text and n_text.max() > 1:
        raise ReadError(f"{layout.name} has several texts; the trials need a column {text!r}.")
    occurrence = words.groupby([screen, "word"]).cumcount().to_numpy()
    codes = _codes([pd.factorize(words["text"])[0], pd.factorize(words["word"])[0], occurrence])
    return codes, words.iloc[np.unique(codes, return_index=True)[1]].reset_index(drop=True)
