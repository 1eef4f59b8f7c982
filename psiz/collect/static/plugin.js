// psiz's trials, and the screens around them, as plugins for jsPsych 7 and 8.
"use strict";

psiz.plugin = (name, parameters, run) =>
  class {
    static info = {
      name,
      version: "1.0.0",
      parameters: Object.fromEntries(
        Object.entries(parameters).map(([key, type]) => [key, { type: window.jsPsychModule?.ParameterType[type] }]),
      ),
      data: {},
    };

    constructor(jsPsych) {
      this.jsPsych = jsPsych;
    }

    trial(display, trial) {
      run(display, trial).then((data) => this.jsPsych.finishTrial(data));
    }
  };

// `labels` name the `stimuli` in the data.
const jsPsychPsiz = psiz.plugin(
  "psiz",
  { task: "OBJECT", media: "STRING", wording: "OBJECT", progress: "OBJECT", stimuli: "OBJECT", labels: "OBJECT" },
  async (display, trial) => {
    const answer = await psiz.runTrial(display, trial);
    return { task: trial.task, stimuli: trial.labels, rt_ms: Math.max(...answer.choice_ms), ...answer };
  },
);

// Shows one of the screens in screens.js: `show(display)` resolves when it is over.
const jsPsychPsizScreen = psiz.plugin("psiz-screen", { show: "FUNCTION" }, async (display, trial) => {
  await trial.show(display);
  return {};
});
