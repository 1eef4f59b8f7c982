"""Does simulated readers' gaze tell how much they already knew?"""

from psiz import gaze

fixations, boxes, trials = gaze.simulate(n_participant=30)
bag = gaze.read(fixations, boxes, trials)

result = gaze.predict(bag, "knowledge", weighting="tfidf", n_permutation=99)
print(result)
result.save_report("gaze-report.html", overwrite=True)

novices = bag.subset(trials["knowledge"] < 2)
gaze.plot_text(novices, weighting="dwell").figure.savefig("novices.png")
