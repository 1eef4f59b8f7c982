"""Recover which dimensions simulated novices and experts attend to."""

import numpy as np

import psiz

z = psiz.agents.random_coordinates(40, 3, consistency=0.85, seed=0)
weights = np.array([[1.9, 0.8, 0.3], [0.3, 1.0, 1.7]])
truth = psiz.agents.ground_truth(z, attention=weights)
generator = psiz.generators.RandomRank(40, n_reference=8, n_select=2)
obs = psiz.trials.stack(
    psiz.agents.RankAgent(truth, group_id=group).simulate(
        generator.generate(2000, group), seed=group
    )
    for group in (0, 1)
)

emb = psiz.fit(obs.replace(group_labels=["novice", "expert"]))
print(emb.attention().round(2))

# An axis's length and its weights trade off, so it is the ratio between groups that is recovered.
fitted_axis = np.abs(np.corrcoef(z.T, emb.z.T)[:3, 3:]).argmax(axis=1)
print("novice / expert, true:  ", np.round(weights[0] / weights[1], 2))
print("novice / expert, fitted:", np.round(emb.w[0] / emb.w[1], 2)[fitted_axis])
psiz.visualize.plot_attention(emb).figure.savefig("attention.png")
