// The exported study's timeline. study.js holds its settings, stimuli and lists of trials.
"use strict";

{
  const study = psizStudy;
  const N_PRELOADED = 3;
  const screen = (show) => ({ type: jsPsychPsizScreen, show });
  const lines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

  // A platform has trials to run `before` and `after` the study, and says whether it has `saved`.
  const onJatos = () => ({
    onRow: (row) => Promise.resolve(jatos.appendResultData(lines([row]))).catch(() => {}),
    saved: (rows) => jatos.submitResultData(lines(rows)).then(() => jatos.endStudyAjax()),
    declined: () => jatos.endStudyAjax(false, "no consent"),
  });

  const onPavlovia = (participantId) => {
    let isSaved = false;
    const finish = { command: "finish", completedCallback: () => (isSaved = true), errorCallback: () => {} };
    return {
      before: [{ type: jsPsychPavlovia, command: "init" }],
      after: [{ type: jsPsychPavlovia, participantId, ...finish }],
      saved: () => (isSaved ? Promise.resolve() : Promise.reject()),
    };
  };

  const offerDownload = async (root, wording, rows, participant) => {
    await psiz.screen(root, "", [wording.unsaved], [wording.download]);
    const href = URL.createObjectURL(new Blob([JSON.stringify(rows)], { type: "application/json" }));
    Object.assign(document.createElement("a"), { href, download: `${participant}.json` }).click();
  };

  const trialsOf = (jsPsych, wording, shared) => {
    const indices = [...study.labels.keys()];
    const relabel = study.is_ordered ? indices : jsPsych.randomization.shuffle(indices);
    const [list] = jsPsych.randomization.sampleWithReplacement(study.lists, 1);
    const pick = (names, shown) => shown.map((index) => names[relabel[index]]);
    const nPractice = list.filter(([phase]) => phase === "practice").length;
    const preload = (first) =>
      psiz.preload(study.media, list.slice(first, first + N_PRELOADED).flatMap(([, shown]) => pick(study.stimuli, shown)));
    preload(0);
    const trials = list.map(([phase, shown], index) => ({
      type: jsPsychPsiz,
      task: study.task,
      media: study.media,
      wording,
      stimuli: pick(study.stimuli, shown),
      labels: pick(study.labels, shown),
      progress: psiz.progress(wording, index + 1, nPractice, list.length),
      data: { psiz_format: study.format_version, ...shared, trial: index + 1, phase, selection: "random" },
      on_start: () => preload(index),
    }));
    if (nPractice) trials.splice(nPractice, 0, screen((root) => psiz.endPractice(root, wording)));
    return trials;
  };

  const run = async (parameters) => {
    const root = document.body;
    const link = psiz.link(study, parameters);
    const [id, names] = [psiz.linkedId(study, link), Object.keys(study.conditions)];
    const drawn = names[Math.floor(Math.random() * names.length)] ?? "";
    const condition = study.condition_parameter ? link[study.condition_parameter] : drawn;
    if ((study.require_id && !id) || (names.length && !names.includes(condition))) {
      return psiz.tell(root, study.wording.bad_link);
    }
    const wording = names.length ? study.conditions[condition] : study.wording;
    const participant = id ?? `guest-${psiz.randomHex(5)}`;
    const platform = window.jatos ? onJatos() : window.jsPsychPavlovia ? onPavlovia(participant) : {};
    if (!(await psiz.askConsent(root, wording))) {
      await Promise.resolve(platform.declined?.()).catch(() => {});
      return psiz.end(root, wording, wording.declined, study.declined);
    }
    const jsPsych = initJsPsych({ on_data_update: (row) => platform.onRow?.(row) });
    await jsPsych.run([
      ...(platform.before ?? []),
      screen((display) => psiz.instruct(display, wording, false)),
      ...trialsOf(jsPsych, wording, { participant, condition, link }),
      ...(platform.after ?? []),
    ]);
    const rows = jsPsych.data.get().values();
    psiz.tell(root, wording.saving);
    const saving = Promise.resolve(platform.saved?.(rows) ?? Promise.reject());
    const isSaved = await saving.then(() => true, () => false);
    if (!isSaved) await offerDownload(root, wording, rows, participant);
    const text = isSaved ? wording.finished : wording.downloaded;
    psiz.end(root, wording, text, study.completion, { participant, stays: !isSaved });
  };

  psiz.setLanguage(study);
  if (!window.initJsPsych) psiz.tell(document.body, "This study needs jspsych.js (version 7 or 8) beside index.html.");
  else if (window.jatos) jatos.onLoad(() => run(jatos.urlQueryParameters));
  else run(Object.fromEntries(new URLSearchParams(location.search)));
}
