"""Read fixations, boxes and trials, and count the fixations in each box."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from psiz._internal import checks
from psiz.gaze.alignment import check_alignment
from psiz.gaze.bag import Bag, box_of
from psiz.gaze.fixations import ROWS, find_fixations
from psiz.gaze.roles import NAMES, TABLES, ColumnRoles, assign
from psiz.readers.cells import SUMMARIES, key
from psiz.readers.errors import ReadError
from psiz.readers.tabular import Table, read_table

GEOMETRY = ("x", "y", "left", "top", "right", "bottom", "width", "height")
TRIAL_ROLES = ("participant", "trial", "text")


def read(
    fixations: Any,
    boxes: Any,
    trials: Any = None,
    *,
    columns: Mapping[str, str] | None = None,
    rows: str | None = None,
    trust_coordinates: bool = False,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Bag:
    """Make a bag of fixations from three tables, each a path or a DataFrame.

    Parameters
    ----------
    fixations
        A row per fixation: ``x``, ``y``, perhaps ``duration``, and whichever of ``participant``,
        ``trial`` and ``text`` tell its trial. A tracker's samples will do, if those of one
        fixation share their coordinates or a fixation index.
    boxes
        A row per word or region: ``word``, the top left corner ``x`` and ``y``, ``width`` and
        ``height`` (or ``left``, ``top``, ``right`` and ``bottom``). Columns that the trials have
        too, such as ``text``, say which trials saw the box.
    trials : optional
        A row per trial, or per participant, with what is to be predicted. Without it, that is
        looked for among the columns of `fixations`.
    columns : dict, optional
        Your names for the columns above, and for "fixation" (the index), "event" and "time". A
        name holds for each table that has it; a key such as "trials.participant" means one table.
    rows : {"fixations", "samples"}, optional
        What the rows of `fixations` are. By default this is found from the content.
    trust_coordinates : bool
        Accept fixations that mostly miss the boxes, or cover only a corner of them.
    encoding, decimal : str, optional
        Needed only where the files do not settle them.
    """
    checks.option("rows", rows, [None, *ROWS])
    expected = [*(columns or {}).values(), *(name for names in NAMES.values() for name in names)]
    options: dict[str, Any] = {"expect": expected, "encoding": encoding, "decimal": decimal}
    tables = {
        part: _filled(read_table(source, **options))
        for part, source in zip(TABLES, (fixations, boxes, trials), strict=True)
        if part != "trials" or source is not None
    }
    roles = assign(tables, columns or {})
    looks, layout, listed = roles["fixations"], roles["boxes"], roles.get("trials")
    keys = [looks.table.codes(column)[0] for column in _trial_columns(looks).values()]
    found = find_fixations(looks, _codes(keys), rows)
    looks = replace(looks, table=looks.table.take(found.rows))
    trial_of, known = _trials(looks, listed)
    table = known.table
    shared = _layout_columns(layout, known)
    screen_of_box, screen_of_trial = _match(layout.table, table, shared, "has no boxes")
    edges = _edges(layout)
    word_of_box, vocabulary = _vocabulary(layout, screen_of_box, edges)

    word = np.full(len(trial_of), -1)
    on_screen = pd.Series(screen_of_box).groupby(screen_of_box).indices
    for screen, own in pd.Series(word).groupby(screen_of_trial[trial_of]).indices.items():
        box = box_of(found.points[own], edges[on_screen[screen]])
        word[own[box >= 0]] = word_of_box[on_screen[screen][box[box >= 0]]]
    hit, participant = word >= 0, table.text(known.require("participant"), allow_blank=False)
    shown = edges[np.isin(screen_of_box, screen_of_trial)]
    names = looks.table.name, layout.table.name
    people = pd.Categorical(participant)[trial_of]
    check_alignment(found.points, hit, people, shown, names, trust_coordinates)

    def total(values: np.ndarray) -> sparse.csr_array:
        places = trial_of[hit].astype(np.int32), word[hit].astype(np.int32)
        return sparse.csr_array((values[hit], places), shape=(len(table), len(vocabulary)))

    if found.durations is not None:
        problem = "is not a duration of 0 or more"
        looks.table.check(looks.require("duration"), (found.durations >= 0) | ~hit, problem)
    first_box = np.unique(screen_of_box, return_index=True)[1][screen_of_trial]
    bag = Bag(
        counts=total(np.ones(len(word))),
        dwell=None if found.durations is None else total(found.durations),
        vocabulary=vocabulary,
        participant=participant,
        text=vocabulary["text"].to_numpy(object)[word_of_box[first_box]],
        n_outside=np.bincount(trial_of[~hit], minlength=len(table)),
        table=table,
        n_unrecorded=0 if listed is None else len(listed.table) - len(set(table.lines.tolist())),
        n_sample=found.n_sample,
    )
    return bag.subset(np.arange(len(bag)))  # drops the texts that nobody read


def _filled(table: Table) -> Table:
    if not len(table):
        raise ReadError(f"{table.name} has no rows below its header.")
    return table


def _trial_columns(looks: ColumnRoles) -> dict[str, str]:
    """The columns that tell a fixation's trial, by role."""
    own = {role: column for role in TRIAL_ROLES if (column := looks.find(role))}
    return own or {"participant": looks.require("participant")}


def _trials(roles: ColumnRoles, of_list: ColumnRoles | None) -> tuple[np.ndarray, ColumnRoles]:
    """Each fixation's trial, and a table with a row per trial."""
    looks, own = roles.table, _trial_columns(roles)
    for column in own.values():
        codes, texts = looks.codes(column)
        if key(texts[codes[-1]]) in SUMMARIES and np.sum(codes == codes[-1]) == 1:
            raise ReadError(f"{looks.where(len(looks) - 1)} sums up the other rows; remove it.")
    trial_of = _codes([looks.codes(column)[0] for column in own.values()])
    first = np.unique(trial_of, return_index=True)[1]
    seen = looks.take(first)
    measures = [roles.find(role) for role in ("x", "y", "duration")]
    seen.data = {
        name: seen.data[name]
        for name, values in looks.data.items()
        if name in own.values() or (name not in measures and _is_constant(values, first[trial_of]))
    }
    if of_list is None:
        return trial_of, replace(roles, table=seen)

    listed = of_list.table
    shared = [(found, own[role]) for role in own if (found := of_list.find(role))]
    if not shared:
        of_list.require(*own)
    of_listed, of_seen = _match(listed, seen, shared, f"is not in {listed.name}")
    listed.check(shared[-1][0], ~pd.Index(of_listed).duplicated(), "is listed twice")
    order = np.argsort(of_seen, kind="stable")  # the trials come in the order of their own table
    table, seen, trial_of = (
        listed.take(of_seen[order]),
        seen.take(order),
        np.argsort(order)[trial_of],
    )
    table.data |= {name: values for name, values in seen.data.items() if not table.find(name)}
    given = own | {role: name for role in TRIAL_ROLES if (name := of_list.find(role))}
    return trial_of, replace(of_list, table=table, given=given)


def _is_constant(values: np.ndarray, first_of_trial: np.ndarray) -> bool:
    return bool(((values == values[first_of_trial]) | pd.isna(values)).all())


def _layout_columns(boxes: ColumnRoles, known: ColumnRoles) -> list[tuple[str, str]]:
    """The columns of the boxes, and of the trials, that say which boxes a trial saw."""
    layout, trials = boxes.table, known.table
    own = {boxes.require("word"), *map(boxes.find, GEOMETRY)}
    # A column that differs for each box numbers the rows, even if the trials have one like it.
    repeating = [name for name in layout.columns if len(layout.codes(name)[1]) < len(layout)]
    shared = {name: trials.find(name) for name in repeating if name not in own}
    for role in TRIAL_ROLES:
        if column := boxes.find(role):
            found = known.find(role)
            if found is None and len(layout.codes(column)[1]) > 1 and not any(shared.values()):
                raise ReadError(
                    f"{layout.name} has boxes for several values of {column!r}, but {trials.name} "
                    "has no such column to say which were seen."
                )
            shared[column] = found
    text = known.find("text")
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


def _edges(boxes: ColumnRoles) -> np.ndarray:
    layout = boxes.table
    starts = [layout.numbers(boxes.require(*roles)) for roles in (("left", "x"), ("top", "y"))]
    ends = []
    for start, size, end in zip(starts, ("width", "height"), ("right", "bottom"), strict=True):
        column = boxes.require(size, end)
        ends.append(layout.numbers(column) + (start if boxes.find(size) else 0))
        layout.check(column, ends[-1] > start, "leaves the box empty (y grows downward)")
    return np.column_stack([*starts, *ends])


def _vocabulary(
    boxes: ColumnRoles, screen: np.ndarray, edges: np.ndarray
) -> tuple[np.ndarray, pd.DataFrame]:
    """Each box's word, and the words: the same in each layout of a text, and one per occurrence."""
    layout, text = boxes.table, boxes.find("text")
    words = pd.DataFrame(edges, columns=["left", "top", "right", "bottom"])
    words.insert(0, "word", layout.text(boxes.require("word")))
    words.insert(0, "text", layout.text(text) if text else "")
    n_text = words.groupby(screen)["text"].nunique()
    if text and n_text.max() > 1:
        raise ReadError(f"{layout.name} has several texts; the trials need a column {text!r}.")
    occurrence = words.groupby([screen, "word"]).cumcount().to_numpy()
    codes = _codes([pd.factorize(words["text"])[0], pd.factorize(words["word"])[0], occurrence])
    return codes, words.iloc[np.unique(codes, return_index=True)[1]].reset_index(drop=True)
