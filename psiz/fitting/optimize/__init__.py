"""The objective, the optimisers that minimise it, and the choice of dimensions."""
