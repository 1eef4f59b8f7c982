"""Draw the pictures of the documentation, from the bundled simulated judgments of colours."""

import matplotlib.pyplot as plt

import psiz
from psiz import visualize

obs, catalog = psiz.datasets.load("simulated-colors")
obs = psiz.preprocess.remove_catch_trials(obs)
emb = psiz.fit(obs, catalog)

figure, ax = plt.subplots(figsize=(8, 5.6), layout="constrained")
visualize.plot_map(emb, ax=ax)
ax.set_axis_off()
ax.margins(0.03)
figure.suptitle("40 colours, placed by simulated similarity judgments", x=0.005, ha="left")
figure.savefig("simulated-colors.png", dpi=130)

figure, axes = plt.subplots(2, 2, figsize=(12, 10), height_ratios=[3, 2], layout="constrained")
visualize.plot_similarity(emb, ax=axes[0, 0])
visualize.plot_neighbors(emb, "teal", ax=axes[0, 1])
visualize.plot_kernel(emb, ax=axes[1, 0])
visualize.plot_participants(emb, ax=axes[1, 1])
figure.savefig("plots.png", dpi=90)
