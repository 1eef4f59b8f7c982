"""The answers that `psiz.collect` gathers, from a study's database or from its jsPsych export."""
