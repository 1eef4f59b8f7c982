"""Which features of a game level do simulated players care about?"""

from psiz import preference

data = preference.simulate()
print(data, end="\n\n")

# Players like a middling difficulty, which a linear utility cannot express.
for kernel in ("linear", "rbf"):
    result = preference.experiment(data, learner=preference.RankSVM(kernel), select_features=True)
    print(kernel, result, sep="\n", end="\n\n")

result.save("preferences", overwrite=True)

model = preference.load("preferences/model.hdf5")
new_levels = preference.simulate(n_object=5, seed=1).features
print(new_levels.assign(utility=model.predict(new_levels).round(2)))
