// The page keeps no state of its own. It sends what the user does, and draws what comes back.

class JobPage {
  constructor(root) {
    this.root = root;
    this.unconfirmed = [];
    this.nSent = 0;
    this.drawn = {};
    this.typing = null; // a box whose text has not been sent yet
    root.addEventListener("input", ({ target }) => (this.typing = target.type === "text" && target));
    root.addEventListener("change", ({ target }) => this.changed(target));
    root.addEventListener("submit", (event) => this.submitted(event));
    // The second half of a double click could land on the next question.
    root.addEventListener("click", ({ target, detail }) => detail < 2 && this.clicked(target.closest("button")));
    root.addEventListener("focusout", () => (this.typing = null));
    // Leaving a box can move the button before the mouse is up, so the box is left on the click.
    root.addEventListener("mousedown", (event) => {
      if (event.target.closest("button") && this.typing) event.preventDefault();
    });
  }

  find(selector) {
    return this.root.querySelector(selector);
  }

  all(selector) {
    return [...this.root.querySelectorAll(selector)];
  }

  send(...action) {
    this.unconfirmed.push([++this.nSent, ...action]);
    Shiny.setInputValue(`${this.root.id}-actions`, [...this.unconfirmed], { priority: "event" });
  }

  changed(control) {
    const { ticks, fills } = control.dataset;
    const name = control.closest("[data-field]")?.dataset.field;
    this.typing = null;
    if (ticks) this.send("tick", ticks, control.value, control.checked);
    else if (fills) {
      for (const menu of control.form.querySelectorAll(`[name=${fills}]`)) menu.value ||= control.value;
      control.value = "";
    } else if (name && control.type !== "file") {
      const text = control.type === "checkbox" ? (control.checked ? "yes" : "no") : control.value;
      this.send("type", name, text);
    }
  }

  submitted(event) {
    event.preventDefault();
    const { action, arguments: given = "[]" } = event.target.dataset;
    this.send(action, ...JSON.parse(given), [...new FormData(event.target).values()]);
  }

  clicked(button) {
    const { action, arguments: given, leadsTo } = button?.dataset ?? {};
    if (action || leadsTo) button.focus();
    if (action === "run") this.submitPicker();
    if (action) this.send(action, ...JSON.parse(given));
    if (!leadsTo) return;
    const place = this.find(`[data-opens="${leadsTo}"], [data-field="${leadsTo}"]`);
    place.closest("details")?.setAttribute("open", "");
    place.querySelector("input, select").focus();
  }

  // Roles that the page shows must count, also if their own button was not pressed.
  submitPicker() {
    const isChanged = (menu) => menu.value !== (menu.querySelector("[selected]")?.value ?? "");
    this.all("[name=role]").find(isChanged)?.form.requestSubmit();
  }

  show(state) {
    const focused = document.activeElement;
    this.unconfirmed = this.unconfirmed.filter(([number]) => number > state.nDone);
    const redrawn = this.drawParts(state.parts);
    if (!this.unconfirmed.length) this.drawFields(state.fields);
    for (const flag of ["hasData", "isExample", "isReading", "isLoaded"]) {
      this.root.classList.toggle(flag.replace(/[A-Z]/g, (big) => `-${big.toLowerCase()}`), state[flag]);
    }
    for (const step of this.all("fieldset")) step.disabled = !state.isLoaded;
    for (const box of this.all("[data-ticks]")) box.disabled = state.isOfOtherData;
    for (const refit of this.all(".result [data-action]")) {
      refit.disabled = state.isOfOtherData || state.isRunning;
    }
    for (const link of this.all("[data-file]")) link.hidden = !state.downloads.includes(link.dataset.file);
    this.find(".result").hidden = !state.downloads.length;
    this.drawProgress(state, focused);
    // A control that is redrawn or disabled drops the keyboard's focus, so hand it on.
    const isAdrift = !focused.isConnected || focused === document.body;
    if (redrawn.includes("view") && this.root.checkVisibility() && !this.typing) {
      this.find(".result h2").focus({ preventScroll: true });
      this.find(".result").scrollIntoView();
    } else if (redrawn.includes("failure")) {
      this.find("[data-part=failure] .alert")?.scrollIntoView({ block: "nearest" });
    } else if (redrawn.includes("preview") && isAdrift) {
      this.find("[data-part=preview]").focus({ preventScroll: true });
    }
  }

  drawParts(parts) {
    // The server sends a result once, and a second run may give the very same one.
    const names = Object.keys(parts).filter((name) => name === "view" || parts[name] !== (this.drawn[name] ?? ""));
    for (const name of names) {
      const place = this.find(`[data-part=${name}]`);
      if (place) place.innerHTML = this.drawn[name] = parts[name];
    }
    return names;
  }

  drawFields(fields) {
    for (const cell of this.all("[data-field]")) {
      const field = fields[cell.dataset.field];
      cell.hidden = !field;
      if (!field) continue;
      const control = cell.querySelector("select, input:not([type=file])");
      cell.classList.toggle("is-set", field.isSet);
      cell.querySelector(".problem").textContent = field.problem;
      control.ariaInvalid = Boolean(field.problem);
      if (control.type === "checkbox") control.checked = field.text === "yes";
      else if (control !== this.typing && control.value !== field.text) control.value = field.text;
      if (control.readOnly && !field.text && cell.querySelector(".progress:not(.active) :not(.bg-danger)")) {
        cell.querySelector(".progress").style.visibility = "hidden";
      }
    }
    const ticked = {};
    for (const box of this.all("[data-ticks]")) {
      const { ticks } = box.dataset;
      box.checked = (ticked[ticks] ??= new Set(fields[ticks].items)).has(box.value);
    }
  }

  drawProgress({ hasData, isRunning, stage, fraction, log }, focused) {
    const [run, cancel, bar, logBox, stageBox] = [".run", ".cancel", "progress", ".log", ".stage"].map(
      (selector) => this.find(selector),
    );
    const hasStarted = isRunning && cancel.disabled;
    run.disabled = !hasData || isRunning;
    cancel.disabled = !isRunning;
    bar.hidden = !isRunning;
    logBox.hidden = !log || stage === "Finished";
    if (isRunning && !fraction) bar.removeAttribute("value");
    else bar.value = fraction;
    if (stageBox.textContent !== stage) stageBox.textContent = stage;
    if (logBox.textContent !== log) logBox.textContent = log;
    if (hasStarted) cancel.focus();
    else if (!isRunning && focused === cancel) run.focus({ preventScroll: true });
  }
}

const pages = new Map([...document.querySelectorAll(".job")].map((root) => [root.id, new JobPage(root)]));
Shiny.addCustomMessageHandler("state", (state) => pages.get(state.job).show(state));

// The box that shows a file's name is a needless stop for the keyboard.
for (const box of document.querySelectorAll(".input-group input[readonly]")) box.tabIndex = -1;

// Data, settings and results live only as long as the tab.
window.onbeforeunload = (event) => {
  if (document.querySelector(".has-data, .is-set, .result:not([hidden])")) event.preventDefault();
};

$(document).on("shiny:disconnected", () => {
  window.onbeforeunload = null;
  const note = document.createElement("div");
  note.className = "alert alert-danger stopped";
  note.role = "alert";
  note.textContent = "The app no longer answers. Reload this page, or start it again with: psiz app";
  document.body.append(note);
});
