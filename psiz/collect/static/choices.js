// Trials that are answered by pressing buttons. trial.js says what a task is given and returns.
"use strict";
psiz.tasks = {};

{
  const { element } = psiz;

  // Buttons of which `nWanted` are chosen in turn. Pressing a chosen one takes it back.
  const chooser = (trial, nWanted = 1, isRanked = false) => {
    const options = [];
    const choose = (value) => {
      const others = trial.entries().filter((entry) => entry.value !== value);
      const isTakenBack = others.length < trial.entries().length;
      trial.change(isTakenBack ? others : [...others.slice(0, nWanted - 1), trial.entry(value)]);
    };
    const option = (value, key, classes, ...content) => {
      const badge = element("span", "badge");
      const button = psiz.button(`option ${classes}`, () => choose(value), ...content, badge);
      if (/^\d$/.test(key)) button.dataset.key = key;
      options.push({ value, button, badge });
      return button;
    };
    const draw = (values) => {
      for (const { value, button, badge } of options) {
        const place = values.indexOf(value);
        button.setAttribute("aria-pressed", place >= 0);
        badge.textContent = place >= 0 && isRanked ? place + 1 : "";
      }
    };
    const onKey = ({ key }) => {
      const pressed = options.find(({ button }) => button.dataset.key === key);
      if (!pressed) return false;
      choose(pressed.value);
      pressed.button.closest("section").focus(); // or Enter would press Play or Undo again
      return true;
    };
    const isComplete = (values) => values.length === nWanted;
    return { option, view: (body) => ({ body, start: [], draw, onKey, isComplete }) };
  };

  // Sizes the stimuli so that this many columns and rows fit a wide screen, or a narrow one.
  const fitted = ([columns, rows], [narrowColumns, narrowRows], ...children) => {
    const body = element("div", "choices", ...children);
    const counts = { wc: columns, wr: rows, nc: narrowColumns, nr: narrowRows };
    for (const [name, count] of Object.entries(counts)) body.style.setProperty(`--${name}`, count);
    return body;
  };

  const grid = (count, extraRows) => {
    const shape = (columns) => [columns, Math.ceil(count / columns) + extraRows];
    const wide = count <= 4 ? count : Math.ceil(Math.sqrt(2 * count));
    return [shape(wide), shape(Math.ceil(Math.sqrt(count)))];
  };

  const slot = (trial, index, content) => element("div", "slot", content, trial.playButton(index));
  const plain = (trial, index) => slot(trial, index, element("div", "shown", trial.faces[index]));

  const options = (trial, { option }, first) =>
    trial.faces.slice(first).map((face, n) => slot(trial, first + n, option(n, n + 1, "", face)));

  psiz.tasks.rank = (trial, { n_shown, n_select, is_ranked }) => {
    const choice = chooser(trial, n_select, is_ranked && n_select > 1);
    const query = element("div", "row query", plain(trial, 0));
    const references = element("div", "row", ...options(trial, choice, 1));
    return choice.view(fitted(...grid(n_shown - 1, 1), query, references));
  };

  psiz.tasks.oddoneout = (trial, { n_shown }) => {
    const choice = chooser(trial);
    return choice.view(fitted(...grid(n_shown, 0), element("div", "row", ...options(trial, choice, 0))));
  };

  psiz.tasks.quadruplet = (trial) => {
    const choice = chooser(trial);
    const pairs = [0, 1].map((pair) => {
      const members = [2 * pair, 2 * pair + 1];
      const button = choice.option(pair, pair + 1, "pair", ...members.map((n) => trial.faces[n]));
      return element("div", "slot", button, element("div", "plays", ...members.map(trial.playButton)));
    });
    return choice.view(fitted([4.5, 1], [2.2, 2], element("div", "row pairs", ...pairs)));
  };

  psiz.tasks.rate = (trial, { low, high }) => {
    const choice = chooser(trial);
    const ratings = Array.from({ length: high - low + 1 }, (_, step) => low + step);
    const levels = ratings.map((rating) => choice.option(rating, rating, "level", String(rating)));
    const ends = ["lowest", "highest"].map((end) => element("bdi", "", trial.wording[end]));
    const scale = element("div", "scale", element("div", "levels", ...levels), element("div", "ends", ...ends));
    const pair = element("div", "row", plain(trial, 0), plain(trial, 1));
    return choice.view(fitted([2, 1.5], [2, 2], pair, scale));
  };
}
