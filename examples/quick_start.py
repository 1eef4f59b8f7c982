"""Fit the bundled simulated judgments of colours, score the fit on new people, and draw it."""

import psiz

obs, catalog = psiz.datasets.load("simulated-colors")
train, test = psiz.utils.split(psiz.preprocess.remove_catch_trials(obs), by_participant=True)
emb = psiz.fit(train, catalog)

scores = emb.evaluate(test)
print(f"Simulated data: {emb.n_stimuli} colours placed in {emb.n_dim} dimensions")
print(f"Held-out accuracy {scores['accuracy']:.3f} (chance {scores['chance_accuracy']:.3f})")
print(f"Held-out loss     {scores['loss']:.3f} (chance {scores['chance_loss']:.3f})")

ax = psiz.visualize.plot_map(emb)
ax.figure.savefig("simulated-colors.png", dpi=150)
print("Wrote simulated-colors.png")
