"""Features of pictures."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from psiz._internal import checks
from psiz._internal.storage import PathLike
from psiz.catalog import Catalog
from psiz.features import pretrained
from psiz.features.tables import PICTURE_SUFFIXES, PictureLookup

MODEL = "facebook/dinov2-small"
N_LAYER = 4  # spread over the depth: people go by colour and texture as well as by content


def from_images(
    paths: Iterable[PathLike] | PathLike | Catalog,
    model: PathLike = MODEL,
    *,
    batch_size: int = 16,
    verbose: int | None = None,
) -> pd.DataFrame:
    """A pretrained network's activations for each picture. It needs the `features` extra.

    Pictures are turned upright, and what is transparent is white.

    Parameters
    ----------
    paths : list of paths, a folder, or a Catalog with files
    model : str or path
        A name on the Hugging Face hub, which is downloaded on first use, or a folder.
    verbose : int, optional
        As in `psiz.fit`.

    Returns
    -------
    DataFrame
        A row for each picture, in order, under the catalog's labels or else the files' names.
    """
    files, labels = _files(paths)
    if missing := [str(file) for file in files if not file.is_file()]:
        raise FileNotFoundError(f"These pictures do not exist: {checks.listing(missing)}.")
    network, prepare = pretrained.load(model, "AutoImageProcessor")
    network = getattr(network, "vision_model", network)  # of a model for pictures and text

    def run(batch: Sequence[Path]) -> Any:
        import torch

        pixels = prepare([*map(open_picture, batch)], return_tensors="pt")["pixel_values"]
        layers = network(pixel_values=pixels, output_hidden_states=True).hidden_states
        depths = np.unique(np.ceil(np.arange(1, N_LAYER + 1) * (len(layers) - 1) / N_LAYER))
        return torch.cat([part for depth in depths for part in _pooled(layers[int(depth)])], 1)

    values = pretrained.activations(run, files, batch_size, verbose)
    return pretrained.as_table(values, labels, model)


def open_picture(path: Path) -> Any:
    """In RGB, as a browser shows it on a white page."""
    from PIL import Image, ImageOps

    try:
        with Image.open(path) as stored:
            picture = ImageOps.exif_transpose(stored)
            if picture.mode.startswith("I"):  # 16 bits of grey, which Pillow would clip
                picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
            picture = picture.convert("RGBA")
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise ValueError(f"{path} cannot be read as a picture: {error}") from error
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")


def pictures_of(catalog: Catalog, folder: PathLike) -> list[Path]:
    """The picture in a folder that each stimulus is named after."""
    files, names = _files(folder)
    found = dict(zip(PictureLookup(catalog).find(names).tolist(), files, strict=True))
    if missing := [label for n, label in enumerate(catalog.labels) if n not in found]:
        raise ValueError(
            f"{folder} has no picture named after {checks.listing(missing)}. It has "
            f"{checks.listing(names, 4)}."
        )
    return [found[n] for n in range(len(catalog))]


def _pictures_in(folder: PathLike) -> list[Path]:
    """In order of their paths, subfolders included and hidden files left out."""
    root = Path(folder).expanduser()
    files = sorted(
        file
        for file in root.rglob("*")
        if file.suffix.lower() in PICTURE_SUFFIXES
        and not any(part.startswith(".") for part in file.relative_to(root).parts)
    )
    if not files:
        raise ValueError(f"{folder} is not a folder that holds pictures.")
    return files


def _files(paths: Any) -> tuple[list[Path], list[str]]:
    if isinstance(paths, Catalog):
        if not all(names := list(paths.filepath())):
            raise ValueError("The catalog needs a file for each stimulus. Or give the paths.")
        return [Path(name).expanduser() for name in names], paths.labels
    if isinstance(paths, str | os.PathLike):
        paths = [paths] if Path(paths).expanduser().is_file() else _pictures_in(paths)
    if not (files := [Path(path).expanduser() for path in paths]):
        raise ValueError("paths is empty; give at least one picture.")
    if len({file.name for file in files}) == len(files):
        return files, [file.name for file in files]
    shared = os.path.commonpath([file.absolute().parent for file in files])
    return files, [file.absolute().relative_to(shared).as_posix() for file in files]


def _pooled(layer: Any) -> list[Any]:
    """A convolution's mean over the picture, or a transformer's first token and mean patch."""
    return [layer.mean((2, 3))] if layer.ndim == 4 else [layer[:, 0], layer[:, 1:].mean(1)]
