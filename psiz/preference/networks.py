"""Neural learners of a utility, and an autoencoder of features."""

from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from psiz.preference import dense
from psiz.preference.learner import Learner, as_matrix


class Network(Learner):
    """One dense network scores both objects of a pair; the loss is on the difference."""

    LOSS: ClassVar[str]
    USUAL_EPOCHS: ClassVar[int]

    def __init__(
        self,
        hidden: Sequence[int] = (128,),
        *,
        activation: str | Sequence[str] = "relu",
        output_activation: str = "linear",
        epochs: int | None = None,
        batch_size: int = 32,
        learning_rate: float = 0.001,
        error_threshold: float = 0.001,
        seed: int | None = 0,
    ) -> None:
        self.hidden = hidden
        self.activation = activation
        self.output_activation = output_activation
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.error_threshold = error_threshold
        self.seed = seed

    def to_frame(self, ids: ArrayLike | None = None) -> pd.DataFrame:
        """A row per neuron: ``Layer``, ``Neuron``, ``w0``..., ``bias`` and ``activation_fn``."""
        check_is_fitted(self)
        widest = max(len(kernel) for kernel in self.weights_[::2])
        names = [*(f"h{layer}" for layer in range(1, len(self.activations_))), "OUTPUT"]
        tables = []
        for layer, name in enumerate(names):
            kernel, bias = self.weights_[2 * layer : 2 * layer + 2]
            table = pd.DataFrame(kernel.T).reindex(columns=range(widest)).add_prefix("w")
            head = pd.DataFrame({"Layer": name, "Neuron": table.index})
            tail = pd.DataFrame({"bias": bias, "activation_fn": self.activations_[layer]})
            tables.append(pd.concat([head, table, tail], axis=1))
        return pd.concat(tables, ignore_index=True)

    def _learn(self, features: np.ndarray, pairs: np.ndarray, given_pairs: np.ndarray) -> None:
        layers = dense.layers_of("hidden", self.hidden, self.activation)
        layers += dense.layers_of("output", [1], self.output_activation)
        self.weights_ = dense.train(
            features, pairs, layers, self.LOSS, usual_epochs=self.USUAL_EPOCHS, settings=self
        )
        self.activations_ = [name for _, name in layers]

    def _utility(self, features: np.ndarray) -> np.ndarray:
        return dense.forward(features, self.weights_, self.activations_)[:, 0]


class RankNet(Network):
    """A network trained with the logistic loss on each pair's difference (Burges et al., 2005).

    Parameters
    ----------
    hidden : sequence of int
        Units in each hidden layer.
    activation : {"relu", "sigmoid", "linear"}, or one for each hidden layer
    output_activation : {"linear", "sigmoid", "relu"}
    epochs : int, optional
        Passes over the pairs. By default 100, held to between 3,000 and 30,000 updates.
    batch_size : int
        Pairs per update.
    learning_rate : float
        Adam's.
    error_threshold : float
        Training stops once the mean loss over 128 updates is this low.
    seed : int, optional

    Attributes
    ----------
    weights_ : list of ndarray
        Each layer's (n_input, n_unit) kernel, followed by its bias.
    """

    LOSS, USUAL_EPOCHS = "logistic", 100


class Backpropagation(Network):
    """A network trained with a hinge loss, of margin 1, on each pair's difference.

    The parameters are those of `RankNet`. By default there is no hidden layer, the output is a
    sigmoid, and there are 10 epochs, held to between 3,000 and 30,000 updates.
    """

    LOSS, USUAL_EPOCHS = "hinge", 10

    def __init__(
        self,
        hidden: Sequence[int] = (),
        *,
        activation: str | Sequence[str] = "relu",
        output_activation: str = "sigmoid",
        epochs: int | None = None,
        batch_size: int = 32,
        learning_rate: float = 0.001,
        error_threshold: float = 0.001,
        seed: int | None = 0,
    ) -> None:
        # scikit-learn reads the defaults from this signature, so it has to be spelt out.
        given = locals()
        super().__init__(**{name: given[name] for name in self._get_param_names()})


class Autoencoder(TransformerMixin, BaseEstimator):
    """Replace features, scaled to [0, 1], by the code from which a network best rebuilds them.

    Parameters
    ----------
    code_size : int
        How many features to extract.
    encoder, decoder : sequence of int
        Units in the hidden layers before and after the code.
    activation : {"relu", "sigmoid", "linear"}, or one for each encoder and then decoder layer
    code_activation, output_activation : {"linear", "sigmoid", "relu"}
    epochs, batch_size, learning_rate, error_threshold, seed
        As for `Backpropagation`. The loss is the mean squared error.
    """

    def __init__(
        self,
        code_size: int = 2,
        *,
        encoder: Sequence[int] = (),
        decoder: Sequence[int] = (),
        activation: str | Sequence[str] = "relu",
        code_activation: str = "linear",
        output_activation: str = "sigmoid",
        epochs: int | None = None,
        batch_size: int = 32,
        learning_rate: float = 0.001,
        error_threshold: float = 0.001,
        seed: int | None = 0,
    ) -> None:
        self.code_size = code_size
        self.encoder = encoder
        self.decoder = decoder
        self.activation = activation
        self.code_activation = code_activation
        self.output_activation = output_activation
        self.epochs, self.batch_size, self.learning_rate = epochs, batch_size, learning_rate
        self.error_threshold, self.seed = error_threshold, seed

    def fit(self, features: ArrayLike, y: None = None) -> Self:
        """Learn the code of (n_object, n_feature) numbers."""
        matrix = as_matrix(features)
        sizes = [*self.encoder, *self.decoder]
        hidden = dense.layers_of("encoder and decoder", sizes, self.activation)
        encoder = hidden[: len(self.encoder)]
        encoder += dense.layers_of("code_size", [self.code_size], self.code_activation)
        decoder = hidden[len(self.encoder) :]
        decoder += dense.layers_of("features", [matrix.shape[1]], self.output_activation)
        self.low_, span = matrix.min(axis=0), np.ptp(matrix, axis=0)
        self.span_ = np.where(span > 0, span, 1.0)
        scaled, rows = (matrix - self.low_) / self.span_, np.arange(len(matrix))
        weights = dense.train(
            scaled, rows, encoder + decoder, "squared", usual_epochs=10, settings=self
        )
        self.weights_ = weights[: 2 * len(encoder)]
        self.activations_ = [name for _, name in encoder]
        return self

    def transform(self, features: ArrayLike) -> np.ndarray:
        """The (n_object, code_size) code."""
        check_is_fitted(self)
        scaled = (as_matrix(features) - self.low_) / self.span_
        return dense.forward(scaled, self.weights_, self.activations_)
