"""`psiz.fit`: from judgments to a fitted embedding, with nothing to tune."""

from dataclasses import replace
from typing import Any

import numpy as np

from psiz._internal import checks, storage
from psiz.catalog import Catalog
from psiz.fitting.fingerprint import fingerprint
from psiz.fitting.optimize.checkpoint import Checkpoint
from psiz.fitting.optimize.dimension_selection import MAX_DIMENSIONS, DimensionSelection
from psiz.fitting.optimize.sparse_dimensions import SparseDimensions
from psiz.fitting.prepare.default_model import SIMILARITIES, DefaultModel, check_similarity
from psiz.fitting.prepare.feature_prior import FeaturePrior
from psiz.fitting.prepare.matching import usable
from psiz.fitting.prepare.sparse_model import check_sparse
from psiz.fitting.prepare.warm_start import Earlier
from psiz.fitting.proxy import Proxy
from psiz.fitting.restarts import best_of, resolve_seed
from psiz.models.labels import Labels, shared_labels
from psiz.trials import Observations
from psiz.trials.parts import as_parts, with_named_groups


def fit(
    obs: Any,
    catalog: Catalog | None = None,
    *,
    features: Any = None,
    n_stimuli: int | None = None,
    n_dim: int | None = None,
    geometry: str = "distance",
    method: str = "bayes",
    n_restart: int = 1,
    similarity: Any = None,
    individual: bool | None = None,
    init: Proxy | None = None,
    seed: int | None = 0,
    n_jobs: int | None = None,
    checkpoint: storage.PathLike | None = None,
    verbose: int | None = None,
) -> Proxy:
    """Fit a psychological embedding to similarity judgments.

    Catch trials are left out. With `agent_id`, a Bayesian fit learns each participant's
    sensitivity; with `group_id`, each group gets its own weights on the dimensions.

    Parameters
    ----------
    obs : Observations, or a list of them
        Trials of any kind in `psiz.trials`. A list is fitted with one map.
    catalog : Catalog, optional
        The stimuli. By default, those that `obs` or `init` names.
    features : DataFrame or file by label, or array by index, optional
        What is known of each stimulus: a few attributes, or a network's activations from
        `psiz.features`. The fit learns how far to trust them, and places stimuli in no trial.
    n_stimuli : int, optional
        Needed only without a catalog, if the last stimuli are in no trial.
    n_dim : int, optional
        By default, as many dimensions as the data support.
    geometry : "distance" or "sparse"
        A map in which similarity falls with distance, or non-negative dimensions that most stimuli
        lack, under an inner product. The latter needs choices, and has one map for all groups.
    method : "bayes" or "map"
        A posterior, or a point estimate. The latter is quicker when `n_dim` is given.
    n_restart : int
        Starts to keep the best of. More than one also shows how well their maps agree.
    similarity : "exponential" (default), "heavy_tailed", "students_t", "inverse" or a layer
    individual : bool, optional
        Give each participant their own weights on the dimensions, shrunk to the population's. By
        default a Bayesian fit does so if their choices clearly differ in that way.
    init : Proxy, optional
        An earlier fit to start from. Pass all the trials again, not only the new ones, and a
        `catalog` if there are new stimuli.
    seed : int or None
        None picks one, and records it.
    n_jobs : int, optional
        Processes for the restarts, as in joblib.
    checkpoint : path, optional
        A folder for the fit's progress. If the fit is killed, the same call resumes it.
    verbose : int, optional
        1 shows a progress bar and 0 prints nothing. By default terminals and notebooks get one.

    Examples
    --------
    >>> import psiz
    >>> obs, catalog = psiz.datasets.load("simulated-colors")
    >>> train, test = psiz.utils.split(obs.subset(~obs.is_catch), by_participant=True)
    >>> scores = psiz.fit(train, catalog).evaluate(test)
    >>> scores["loss"] < scores["chance_loss"]
    True
    """
    checks.option("geometry", geometry, ["distance", "sparse"])
    checks.option("method", method, ["bayes", "map"])
    checks.option("individual", individual, [None, False, True])
    n_dim = None if n_dim is None else checks.count("n_dim", n_dim, 1, MAX_DIMENSIONS)
    n_restart = checks.count("n_restart", n_restart)
    if features is not None and method != "bayes":
        raise ValueError('features need method="bayes", which learns how far to trust them.')
    if init is not None and not isinstance(init, Proxy):
        raise TypeError(f"init must be an earlier fit; got {type(init).__name__}.")
    if init is not None and init.geometry == "sparse":
        raise ValueError("init cannot be a sparse fit. Fit all the trials afresh, without init.")
    if checkpoint is not None and seed is None:
        raise ValueError("A fit with a checkpoint needs a seed, or it could not be resumed.")
    seed = resolve_seed(seed)
    parts, n_catch = usable(as_parts(obs))
    parts = with_named_groups(parts)
    if isinstance(features, np.ndarray) and features.ndim and catalog is None and init is None:
        n_stimuli = n_stimuli or max(len(features), *(obs.n_stimuli for obs in parts))
    labels = Labels(catalog_for(parts, catalog, n_stimuli, init)).extended(parts)
    if individual and len(labels.people) < 2:
        raise ValueError("individual=True needs trials with agent_id, from 2 or more participants.")
    similarity = check_similarity(_default_similarity(init) if similarity is None else similarity)
    earlier = None if init is None else Earlier.of(init.model, init.z, None)
    prior = None if features is None else FeaturePrior.of(features, labels, parts)
    labels = replace(labels, features=prior.coding if prior else None)
    design = DefaultModel(parts, labels, similarity, individual, features=prior)
    attempt: DimensionSelection | SparseDimensions
    if geometry == "sparse":
        distance_only = {
            'method="map"': method == "map",
            "similarity": similarity != "exponential",
            "individual": bool(individual),
            "features": prior is not None,
            "init": init is not None,
        }
        check_sparse(parts, distance_only)
        attempt = SparseDimensions(design, n_dim, seed)
    else:
        attempt = DimensionSelection(design, n_dim, method == "bayes", seed, earlier)
    if checkpoint is not None:
        settings: dict[str, Any] = {
            "n_dim": n_dim,
            "method": method,
            "individual": individual,
            "seed": seed,
        }
        settings["similarity"] = similarity
        if geometry == "sparse":
            settings["geometry"] = geometry
        if prior is not None:
            settings["features"] = [*prior.components, prior.coding.spectrum]
        if earlier is not None:
            names = earlier.labels.catalog.labels, earlier.labels.people, earlier.labels.groups
            settings["init"] = names, earlier.z, earlier.log_attention
        attempt.checkpoint = Checkpoint(checkpoint, fingerprint(parts, labels.catalog, settings))
    model, record = best_of(
        attempt, n_restart, attempt.training, seed, n_jobs, verbose, n_catch=n_catch
    )
    if attempt.checkpoint:
        attempt.checkpoint.remove()
    record.announce(verbose)
    return Proxy(model, record=record)


def catalog_for(
    parts: list[Observations], catalog: Catalog | None, n_stimuli: int | None, init: Proxy | None
) -> Catalog:
    """The stimuli of a fit: as given, or as many as the trials need."""
    if n_stimuli is not None:
        checks.count("n_stimuli", n_stimuli, 2, checks.MAX_STIMULI)
    if catalog is not None:
        if not isinstance(catalog, Catalog):
            raise TypeError(
                f"catalog must be a Catalog; got {catalog!r}. A count goes in n_stimuli=."
            )
        if n_stimuli not in (None, catalog.n_stimuli):
            raise ValueError(f"n_stimuli is {n_stimuli}, but the catalog has {catalog.n_stimuli}.")
        return catalog
    needed = max(len(shared_labels(parts, "stimulus_labels")), *(obs.n_stimuli for obs in parts))
    if init is not None and n_stimuli in (None, init.n_stimuli):
        return init.catalog
    if n_stimuli is not None and n_stimuli < needed:
        raise ValueError(f"n_stimuli is {n_stimuli}, but the trials have {needed} stimuli.")
    return Catalog(np.arange(n_stimuli or needed))


def _default_similarity(init: Proxy | None) -> Any:
    if init is None:
        return "exponential"
    layer = init.model.kernel.similarity
    return next((name for name, cls in SIMILARITIES.items() if type(layer) is cls), layer)
