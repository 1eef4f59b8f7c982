// The screens around the trials. Text only ever enters the page as text.
"use strict";
const psiz = {};

psiz.element = (tag, classes = "", ...children) => {
  const element = document.createElement(tag);
  element.className = classes.replace(/\S+/g, "psiz-$&");
  element.append(...children.filter(Boolean));
  return element;
};

psiz.button = (classes, onClick, ...children) => {
  const button = psiz.element("button", classes, ...children);
  button.type = "button";
  button.addEventListener("click", onClick);
  return button;
};

psiz.format = (text, values) => text.replace(/\{(\w+)\}/g, (all, name) => values[name] ?? all);

psiz.sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

psiz.randomHex = (nByte) =>
  [...crypto.getRandomValues(new Uint8Array(nByte))]
    .map((byte) => byte.toString(16).padStart(2, "0"))
    .join("");

psiz.setLanguage = (study) => {
  document.title = study.wording.title;
  Object.assign(document.documentElement, { lang: study.language, dir: study.direction });
};

// The parameters of the address that the study keeps.
psiz.link = (study, parameters) => {
  const isKept = ([name, value]) => study.link_parameters.includes(name) && !RegExp(study.unfilled).test(value);
  return Object.fromEntries(Object.entries(parameters).filter(isKept));
};

psiz.linkedId = (study, link) => study.id_parameters.map((name) => link[name]).find(Boolean);

psiz.show = (root, section) => {
  section.tabIndex = -1;
  root.replaceChildren(section);
  section.focus({ preventScroll: true });
  scrollTo(0, 0);
};

// Resolves to the index of the button that was pressed.
psiz.screen = (root, title, content, captions = []) =>
  new Promise((resolve) => {
    const { element } = psiz;
    const paragraphs = (text) => text.trim().split(/\n\s*\n/).map((part) => element("p", "", part));
    const blocks = content.filter(Boolean).flatMap((x) => (typeof x === "string" ? paragraphs(x) : x));
    const classes = captions.length === 1 ? "action primary" : "action"; // consent is not nudged
    const buttons = captions.map((caption, index) => psiz.button(classes, () => resolve(index), caption));
    const heading = title && element("h1", "", title);
    psiz.show(root, element("section", "screen text", heading, ...blocks, element("div", "actions", ...buttons)));
  });

psiz.askConsent = async (root, wording) =>
  (await psiz.screen(root, wording.title, [wording.consent], [wording.agree, wording.decline])) === 0;

psiz.instruct = (root, wording, isResumed) =>
  psiz.screen(root, wording.title, [isResumed && wording.resumed, wording.instructions], [wording.start]);

psiz.endPractice = (root, wording) => psiz.screen(root, "", [wording.practice_over], [wording.start]);

psiz.tell = (root, text) => void psiz.screen(root, "", [text]);

// The last screen: a code to copy, or an address to go on to.
psiz.end = (root, wording, text, { code, address }, { participant, stays } = {}) => {
  const content = [text];
  if (code) content.push(wording.code, psiz.element("p", "code", code));
  if (participant) {
    content.push(psiz.element("p", "aside", `${wording.participant} `, psiz.element("bdi", "", participant)));
  }
  if (address) {
    const link = psiz.element("a", "action primary", wording.leave);
    link.href = address;
    content.push(psiz.element("p", "", link));
    if (!stays) setTimeout(() => location.replace(address), 1000);
  }
  psiz.screen(root, "", content);
};

// A line over the page, for each cause of trouble. An empty text removes it.
psiz.notice = (cause, text) => {
  const id = `psiz-${cause}`;
  if ((document.getElementById(id)?.textContent ?? "") === text) return;
  document.getElementById(id)?.remove();
  if (!text) return;
  const notice = Object.assign(psiz.element("p", "notice", text), { id });
  notice.setAttribute("role", "status");
  document.body.append(notice);
};

// Tries until `attempt` succeeds, waiting longer each time, and not in step with other browsers.
psiz.persist = async (attempt, onFailure) => {
  for (let wait = 300; ; wait = Math.min(2 * wait, 5000)) {
    try {
      return await attempt();
    } catch {
      onFailure();
    }
    await psiz.sleep(wait * (0.5 + Math.random()));
  }
};
