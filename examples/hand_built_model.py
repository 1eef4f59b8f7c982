"""Build a model from layers, as PsiZ users do, and fit it on the fast path. Simulated data."""

import keras

import psiz

obs, catalog = psiz.datasets.load("simulated-colors")
train, test = psiz.utils.split(obs.subset(~obs.is_catch), by_participant=True)

stimuli = keras.layers.Embedding(catalog.n_stimuli + 1, 3, mask_zero=True)
model = psiz.models.Rank(stimuli=stimuli, kernel=psiz.keras.layers.Kernel())
emb = psiz.models.Proxy(model)
emb.compile()
print(emb.fit(train))
emb.save("my_embedding", overwrite=True)

print(psiz.load("my_embedding").evaluate(test))
