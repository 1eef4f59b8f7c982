"""Fit one model once through Keras's own loop, for a user's optimizer, callbacks or constraint."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import keras
import numpy as np

from psiz.fitting.optimize.solver import Run
from psiz.fitting.prepare.matching import Matched
from psiz.fitting.prepare.starts import Starts
from psiz.keras.callbacks import reset
from psiz.keras.weights import Values, get_values, named_layers, set_values
from psiz.trials.base import to_dataset

MAX_EPOCHS = 1000  # when the caller names none


class KerasSolver:
    """The counterpart of `Solver`. It trains the model in place."""

    def __init__(
        self,
        starts: Starts,
        validation: Sequence[Matched],
        compile_options: Mapping[str, Any],
        fit_options: Mapping[str, Any],
    ) -> None:
        self.model, self.options = starts.model, dict(fit_options)
        self.callbacks = list(self.options.pop("callbacks", None) or [])
        self.batch_size = self.options.pop("batch_size", None)
        if len(starts.training.matched) > 1 or len(validation) > 1:
            raise ValueError(
                "With an optimizer, callbacks or epochs, give one set of trials rather than a list."
            )
        self.train = starts.training.matched[0]
        self.validation = self._dataset(validation[0]) if validation else None
        optimizer = compile_options.get("optimizer") or keras.optimizers.Adam(0.1 * starts.unit)
        optimizer = keras.optimizers.get(optimizer)
        if optimizer.built:  # for another model, or an earlier fit
            optimizer = type(optimizer).from_config(optimizer.get_config())
        self.model.prior = starts.prior()
        self.model.compile(**{**compile_options, "optimizer": optimizer})
        self.model.optimizer.build(self.model.trainable_weights)
        self._fresh_state = [variable.numpy() for variable in self.model.optimizer.variables]

    def solve(
        self, start: Values, seed: int, advance: Callable[[float], None], restart: int
    ) -> Run:
        model = self.model
        set_values(model, start)
        model.optimizer.set_weights(self._fresh_state)
        for index, layer in enumerate(named_layers(model).values()):
            if hasattr(layer, "seed_generator"):
                layer.seed_generator.state.assign(np.array([(seed + index) % 2**31, 0]))
        for callback in self.callbacks:
            reset(callback, restart)
        epochs = self.options.get("epochs", MAX_EPOCHS)
        own = [keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: advance(1 / epochs))]
        if "epochs" not in self.options:
            own.append(keras.callbacks.EarlyStopping("loss", min_delta=1e-4, patience=10))
        train = self._dataset(self.train, seed)
        trace = model.fit(
            train,
            validation_data=self.validation,
            callbacks=self.callbacks + own,
            **{"verbose": 0, "epochs": epochs, **self.options},
        ).history.get("loss", [])
        # Scored afresh, since a callback may have restored earlier weights.
        scores = model.evaluate(train, verbose=0, return_dict=True)
        if self.validation is not None:
            held_out = model.evaluate(self.validation, verbose=0, return_dict=True)
            scores |= {f"val_{name}": value for name, value in held_out.items()}
        has_levelled = len(trace) > 10 and trace[-11] - trace[-1] < 1e-3
        converged = bool(model.stop_training or has_levelled)
        return Run(model, get_values(model), scores, trace, len(trace), converged)

    def _dataset(self, matched: Matched, seed: int | None = None) -> Any:
        obs = matched.obs
        inputs = obs.as_inputs() | {"group": matched.context.as_columns()}
        rows = to_dataset((inputs, np.ones(obs.n_trial, "f4"), obs.weight.astype("f4")), None)
        if self.batch_size is None or seed is None:
            return rows.batch(self.batch_size or obs.n_trial).cache()
        return rows.shuffle(obs.n_trial, seed=seed).batch(self.batch_size)
