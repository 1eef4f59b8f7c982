// What Shiny's own widgets do not cover: locks, progress, and buttons made from a result.

function showStatus({ job, isLoaded, isRunning = false, stage = "", fraction = 0, log = "" }) {
  const root = document.getElementById(job);
  const [run, cancel, bar, logBox, stageBox] = [".run", ".cancel", "progress", ".log", ".stage"].map(
    (selector) => root.querySelector(selector),
  );
  const focused = document.activeElement;
  const hasStarted = isRunning && cancel.disabled;
  root.classList.toggle("loaded", isLoaded);
  for (const step of root.querySelectorAll("fieldset")) step.disabled = !isLoaded;
  for (const refit of root.querySelectorAll(".result [data-to]")) refit.disabled = isRunning;
  run.disabled = !isLoaded || isRunning;
  cancel.disabled = !isRunning;
  bar.hidden = logBox.hidden = !log;
  if (isRunning && !fraction) bar.removeAttribute("value");
  else bar.value = fraction;
  if (stageBox.textContent !== stage) stageBox.textContent = stage;
  if (logBox.textContent !== log) logBox.textContent = log;
  // A disabled button drops the keyboard's focus, so hand it on.
  if (hasStarted) {
    bootstrap.Tab.getOrCreateInstance(root.querySelector(".nav-item:last-child a")).show();
    cancel.focus();
  } else if (!isRunning && focused === cancel) run.focus({ preventScroll: true });
}

function send(button) {
  const ticked = [...button.parentElement.querySelectorAll("input:checked")];
  const { to, value } = button.dataset;
  const sent = value ? JSON.parse(value) : ticked.map((box) => Number(box.value));
  Shiny.setInputValue(to, sent, { priority: "event" });
}

function clearFiles(step) {
  for (const input of step.querySelectorAll(".input-group input")) input.value = "";
  for (const bar of step.querySelectorAll(".progress")) bar.style.visibility = "hidden";
}

Shiny.addCustomMessageHandler("status", showStatus);

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.to) send(button);
  if (button?.hasAttribute("data-clears")) clearFiles(button.closest(".tab-pane"));
});

// The box that shows a file's name is a needless stop for the keyboard.
for (const box of document.querySelectorAll(".input-group input[readonly]")) box.tabIndex = -1;

// A run and its result live only as long as the tab.
window.onbeforeunload = (event) => {
  if (document.querySelector(".result, .cancel:enabled")) event.preventDefault();
};

$(document).on("shiny:disconnected", () => {
  window.onbeforeunload = null;
  const note = document.createElement("div");
  note.className = "alert alert-danger stopped";
  note.role = "alert";
  note.textContent = "The app no longer answers. Reload this page, or start it again with: psiz app";
  document.body.append(note);
});
