"""Say how to install an optional dependency that is missing."""

from importlib.util import find_spec

_MODULES = {
    "formats": "rdata",
    "features": "transformers",
    "app": "shiny",
    "collect": "uvicorn",
    "dask": "distributed",
    "jax": "jax",
    "tensorboard": "tensorboard",
}


def require(extra: str, feature: str) -> None:
    """Raise an ImportError that gives the command, unless the extra is installed."""
    if find_spec(_MODULES[extra]) is not None:
        return
    # Never "pip install psiz[...]": the published package of that name is another project.
    advice = f'pip install ".[{extra}]"'
    if packages := " ".join(f'"{name}"' for name in _packages(extra)):
        advice += f"  Or, anywhere: pip install {packages}"
    raise ImportError(f"{feature} needs the {extra} extra. In psiz's folder, run: {advice}")


def _packages(extra: str) -> list[str]:
    from importlib import metadata

    lines = (line for found in metadata.distributions(name="psiz") for line in found.requires or [])
    return sorted({line.split(";")[0] for line in lines if line.endswith(f'extra == "{extra}"')})
