// One trial of any kind: its question, progress, undo, keys and times.
//
// The answer so far is a list of entries, each a `value` and the `ms` at which it was given.
// A task in `psiz.tasks` gets the `trial` below and its own settings. It returns its `body`, the
// entries to `start` with, `draw(values)`, `isComplete(values)` and `onKey(event)`.
"use strict";

// Trials count from 1, practice first.
psiz.progress = (wording, number, nPractice, nTrial) => {
  const isPractice = number <= nPractice;
  const counts = isPractice ? { number, total: nPractice } : { number: number - nPractice, total: nTrial - nPractice };
  const text = psiz.format(isPractice ? wording.practice_progress : wording.progress, counts);
  return { text, share: (counts.number - 1) / counts.total };
};

psiz.loadStimuli = async (root, { task, media, wording, stimuli }) => {
  const slow = setTimeout(() => psiz.tell(root, wording.loading), 300);
  const item = (number) => (number ? psiz.format(wording.item, { number }) : wording.query);
  const name = (index) => item(task.kind === "rank" ? index : index + 1);
  const loaded = await psiz.persist(
    () => Promise.all(stimuli.map((source, index) => psiz.stimulus(media, source, name(index)))),
    () => psiz.notice("stimulus", wording.unloadable),
  );
  clearTimeout(slow);
  psiz.notice("stimulus", "");
  return loaded;
};

// Resolves to the answer once Next is pressed.
psiz.runTrial = async (root, settings) => {
  const { element } = psiz;
  const { task, wording, progress } = settings;
  const stimuli = await psiz.loadStimuli(root, settings);
  const unplayed = new Set(stimuli.filter((stimulus) => stimulus.play));
  const history = [];
  let onset, finish;
  const elapsed = () => Math.round(performance.now() - onset);
  const values = () => history.at(-1).map((entry) => entry.value);

  const trial = {
    wording,
    faces: stimuli.map((stimulus) => stimulus.face),
    entries: () => history.at(-1),
    entry: (value) => ({ value, ms: elapsed() }),
    change: (entries) => {
      history.push(entries);
      draw();
    },
    play: (index) =>
      stimuli[index].play?.().then(
        () => {
          unplayed.delete(stimuli[index]);
          psiz.notice("stimulus", "");
          draw();
        },
        (error) => error.name === "NotSupportedError" && psiz.notice("stimulus", wording.unplayable),
      ),
    playButton: (index) => stimuli[index].play && psiz.button("action play", () => trial.play(index), wording.play),
  };
  const view = psiz.tasks[task.kind](trial, task);
  history.push(view.start);

  const takeBack = () => {
    history.pop();
    draw();
  };
  const undo = psiz.button("action undo", takeBack, wording.undo);
  const next = psiz.button("action primary next", () => finish(), wording.next);
  const hint = element("p", "hint");
  const draw = () => {
    const isComplete = view.isComplete(values());
    view.draw(values());
    undo.disabled = history.length === 1;
    next.disabled = !isComplete || unplayed.size > 0;
    hint.textContent = isComplete && unplayed.size ? wording.unplayed : wording.hint;
    stimuli.forEach((stimulus) => stimulus.face.classList.toggle("psiz-unplayed", unplayed.has(stimulus)));
  };
  const onKey = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.repeat && !event.key.startsWith("Arrow")) return;
    const isOnOwnAction = document.activeElement.matches(".psiz-action");
    if (event.key === "Enter" && !next.disabled && !isOnOwnAction) next.click();
    else if (event.key === "Backspace") undo.click();
    else if (!view.onKey(event)) return;
    event.preventDefault();
  };

  const bar = Object.assign(element("progress"), { value: progress.share });
  bar.setAttribute("aria-label", progress.text);
  const section = element(
    "section",
    `screen trial ${task.kind} of-${settings.media}`,
    element("header", "progress", bar, element("span", "count", progress.text)),
    element("h1", "", wording.question),
    view.body,
    element("footer", "", hint, element("div", "actions", undo, next), element("p", "keys", wording.keys)),
  );
  draw();
  psiz.show(root, section);
  onset = performance.now();
  document.addEventListener("keydown", onKey);
  await new Promise((resolve) => (finish = resolve));
  document.removeEventListener("keydown", onKey);
  psiz.playing?.pause();
  section.remove();
  return { response: values(), choice_ms: trial.entries().map((entry) => entry.ms), total_ms: elapsed() };
};
