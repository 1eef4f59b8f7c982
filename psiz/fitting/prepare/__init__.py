"""Before a fit: match trials to the model's rows, build the model, and find a start."""
