"""Does simulated readers' gaze tell how much they already knew?"""

from psiz import gaze

fixations, boxes, trials = gaze.simulate(n_participant=30)
bag = gaze.read(fixations, boxes, trials)

result = gaze.predict(bag, "knowledge", weighting="tfidf", n_permutation=99)
print(result)
result.write_html("gaze-report.html")

novices = bag.subset(trials["knowledge"] < 2)
gaze.draw(novices, weighting="dwell").figure.savefig("novices.png")
