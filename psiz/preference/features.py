"""Tables of features, whatever they come as."""

from typing import Any

import numpy as np
import pandas as pd

from psiz._internal import checks
from psiz.preference.learner import as_matrix
from psiz.readers import cells

MAX_CATEGORIES = 1000


def is_embedding(source: Any) -> bool:
    """Whether this is a fitted embedding, without importing Keras to find out."""
    return hasattr(type(source), "to_frame") and not isinstance(source, pd.Series)


def coordinates(embedding: Any) -> pd.DataFrame:
    """An embedding's points by label. A stimulus that was in no trial has NaN."""
    return embedding.to_frame().set_index("label").filter(regex=r"^dim_\d+$")


def feature_table(source: Any) -> pd.DataFrame:
    """Columns of floats or of text, with text ids, from a DataFrame, array or embedding."""
    if is_embedding(source):
        source = coordinates(source)
    if not isinstance(source, pd.DataFrame):
        source = pd.DataFrame(as_matrix(source)).add_prefix("F")
    if source.empty:
        raise ValueError(f"features must have rows and columns; got shape {source.shape}.")
    names = checks.labels("features' columns", source.columns)
    columns = [_column(name, source.iloc[:, place]) for place, name in enumerate(names)]
    index = pd.Index(checks.labels("ids", source.index, unique=False), object, name="id")
    return pd.DataFrame(dict(zip(names, columns, strict=True)), index)


def is_nominal(column: pd.Series) -> bool:
    return column.dtype.kind != "f"


def rows_of(labels: Any, ids: pd.Index, name: str) -> np.ndarray:
    """The row that each of `labels` has among `ids`."""
    wanted = checks.labels(name, np.ravel(labels), unique=False)
    if not ids.is_unique:
        raise ValueError(f"ids must differ; repeated: {checks.listing(ids[ids.duplicated()])}.")
    rows = ids.get_indexer(pd.Index(wanted, object))
    if (rows < 0).any():
        raise ValueError(f"{name} has unknown ids: {checks.listing(pd.unique(wanted[rows < 0]))}.")
    return rows.reshape(np.shape(labels))


def describe_rows(table: pd.DataFrame) -> list[str]:
    """Each row's features in words, to name an object that has no id.

    >>> describe_rows(pd.DataFrame({"price": [5.0, 7.5], "iced": [1.0, 0.0]}))
    ['price=5, iced=1', 'price=7.5, iced=0']
    """
    texts = [[f"{name}={cells.as_text(value)}" for value in table[name]] for name in table]
    return [", ".join(row) for row in zip(*texts, strict=True)]


def _column(name: str, values: pd.Series) -> np.ndarray | pd.Categorical:
    values = values.infer_objects()
    if pd.api.types.is_numeric_dtype(values):
        numbers = values.to_numpy(float, na_value=np.nan)
        checks.require(f"features[{name!r}]", numbers, np.isfinite(numbers), "be finite")
        return numbers
    codes, texts = cells.factorize(values.to_numpy(object))
    is_number = np.array([cells.is_number(text) for text in texts])[codes]
    if is_number.mean() > 0.8 and not isinstance(values.dtype, pd.CategoricalDtype):
        raise ValueError(
            f"features[{name!r}] holds numbers as text, such as {texts[codes[is_number][0]]!r}. "
            "Convert it to numbers or, if they name categories, use astype('category')."
        )
    return pd.Categorical.from_codes(codes, pd.Index(texts, object))
