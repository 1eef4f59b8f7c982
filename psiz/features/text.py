"""Features of words, sentences and documents."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from psiz._internal import checks
from psiz._internal.storage import PathLike
from psiz.catalog import Catalog
from psiz.features import pretrained

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MAX_TOKENS = 512


def from_text(
    texts: Iterable[str] | Mapping[Any, str] | pd.Series | Catalog,
    model: PathLike = MODEL,
    *,
    batch_size: int = 32,
    verbose: int | None = None,
) -> pd.DataFrame:
    """A pretrained network's activations for each text. It needs the `features` extra.

    A text is read up to the model's limit, which is about 350 words by default.

    Parameters
    ----------
    texts : list of str, a dict or Series of them by label, or a Catalog
        A catalog's labels are its texts. Texts that share a label in a Series, such as several
        captions of one picture, are averaged.
    model, verbose
        As in `from_images`.

    Returns
    -------
    DataFrame
        A row for each label, in order. The rows for a list have no labels, so a fit takes them
        in the order of its catalog.
    """
    if isinstance(texts, str | pd.DataFrame):
        raise TypeError(f"texts must be a list, dict or Series; got {type(texts).__name__}.")
    if isinstance(texts, Catalog):
        texts = {label: label for label in texts.labels}
    has_labels = isinstance(texts, Mapping | pd.Series)
    given = pd.Series(texts if has_labels else list(texts), dtype=object)
    if given.empty:
        raise ValueError("texts is empty; give at least one.")
    if bad := [label for label, text in given.items() if not (isinstance(text, str) and text)]:
        raise ValueError(f"texts has no text for {checks.listing(bad)}.")
    network, tokenize = pretrained.load(model, "AutoTokenizer")
    network = getattr(network, "text_model", network)  # of a model for pictures and text
    network = network.get_encoder() if network.config.is_encoder_decoder else network
    tokenize.pad_token = tokenize.pad_token or tokenize.eos_token
    options = {"truncation": True, "max_length": min(tokenize.model_max_length, MAX_TOKENS)}

    def run(batch: Sequence[str]) -> Any:
        tokens = tokenize(list(batch), padding=True, return_tensors="pt", **options)
        is_token = tokens["attention_mask"][..., None]
        total = (network(**tokens).last_hidden_state * is_token).sum(1)
        return total / total.norm(dim=1, keepdim=True)

    order = np.argsort(given.str.len().to_numpy(), kind="stable")  # so that little is padded
    values = pretrained.activations(run, given.iloc[order].tolist(), batch_size, verbose)
    means = pd.DataFrame(values[np.argsort(order)], given.index).groupby(level=0, sort=False).mean()
    return pretrained.as_table(means.to_numpy(), means.index if has_labels else None, model)
