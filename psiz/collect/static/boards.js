// Trials in which cards move from a deck: into piles, or to places in an arena.
"use strict";

{
  const { element } = psiz;
  const DRAG_PIXELS = 6;
  const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

  // A pointer's clicks are no guide here: a drag ends in one, and a tap just after a swipe does not.
  const onKeyboardClick = (target, action) => target.addEventListener("click", (event) => event.detail || action(event));

  // `onDrop` gets the pointer's last event, once the card is back in its place.
  const makeDraggable = (card, onPress, onStart, onDrop) => {
    let from = null;
    let isDragged = false;
    const release = (event) => {
      card.classList.remove("psiz-dragged");
      if (from && event.type === "pointerup") (isDragged ? onDrop : onPress)(event);
      from = null;
    };
    card.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      [from, isDragged] = [event, false];
      card.setPointerCapture(event.pointerId);
    });
    card.addEventListener("pointermove", ({ clientX, clientY }) => {
      if (!from) return;
      if (!isDragged && Math.hypot(clientX - from.clientX, clientY - from.clientY) < DRAG_PIXELS) return;
      if (!isDragged) onStart();
      isDragged = true;
      card.classList.add("psiz-dragged");
      card.style.setProperty("--pointer-x", `${clientX}px`);
      card.style.setProperty("--pointer-y", `${clientY}px`);
    });
    card.addEventListener("pointerup", release);
    card.addEventListener("pointercancel", release);
    onKeyboardClick(card, onPress);
  };

  // `valueAt(event, index)` is what the card's answer becomes there; undefined for no change.
  const board = (trial, table, valueAt) => {
    let selected = null;
    const select = (index) => {
      selected = index;
      cards.forEach((card, n) => card.setAttribute("aria-pressed", n === index));
    };
    const place = (index, value) => {
      select(null);
      if (value === undefined) return;
      trial.change(trial.entries().map((entry, n) => (n === index ? trial.entry(value) : entry)));
    };
    const cards = trial.faces.map((face, index) => {
      const card = psiz.button("card", null, face);
      const play = () => trial.play(index);
      const onPress = () => {
        select(selected === index ? null : index);
        play();
      };
      makeDraggable(card, onPress, play, (event) => place(index, valueAt(event, index)));
      return card;
    });
    const deck = element("div", "deck", ...cards);
    const body = element("div", "board", deck, table);
    body.style.setProperty("--crowd", Math.sqrt(cards.length));
    const onTable = (event) => {
      if (selected !== null && !event.target.closest(".psiz-card")) place(selected, valueAt(event, selected));
    };
    table.addEventListener("pointerup", onTable);
    onKeyboardClick(table, onTable);
    return {
      body,
      cards,
      place,
      start: cards.map(() => ({ value: null })),
      // The card that the keys act on.
      current: () => [cards.indexOf(document.activeElement), selected ?? -1].find((n) => n >= 0),
      put: (index, parent) => {
        if (cards[index].parentNode === (parent ?? deck)) return;
        if (parent) parent.append(cards[index]);
        else deck.insertBefore(cards[index], cards.slice(index).find((c) => c.parentNode === deck) ?? null);
      },
      focusDeck: () => deck.firstChild?.focus(),
    };
  };

  psiz.tasks.sort = (trial) => {
    const { wording } = trial;
    const makePile = (classes, caption) => element("div", classes, psiz.button("pile-name", null, caption));
    const piles = trial.faces.map((_, n) => makePile("pile", psiz.format(wording.pile, { number: n + 1 })));
    const spare = makePile("pile new-pile", wording.new_pile);
    const unused = (index) =>
      piles.findIndex((_, pile) => !trial.entries().some(({ value }, n) => n !== index && value === pile));
    const pileAt = (event, index) => {
      const under = event.type === "click" ? event.target : document.elementFromPoint(event.clientX, event.clientY);
      const pile = under?.closest(".psiz-pile");
      return pile ? (pile === spare ? unused(index) : piles.indexOf(pile)) : undefined;
    };
    const view = board(trial, element("div", "piles", ...piles, spare), pileAt);
    const draw = (values) => {
      piles.forEach((pile, n) => (pile.hidden = !values.includes(n)));
      values.forEach((pile, index) => view.put(index, piles[pile]));
    };
    const onKey = ({ key, code }) => {
      const index = view.current();
      const isNew = code === "KeyN" || key.toLowerCase() === "n";
      if (index === undefined || !(isNew || piles[key - 1]?.hidden === false)) return false;
      view.place(index, isNew ? unused(index) : key - 1);
      view.focusDeck();
      return true;
    };
    return { ...view, draw, onKey, isComplete: (values) => !values.includes(null) };
  };

  psiz.tasks.arrange = (trial) => {
    const field = element("div", "field"); // inset, so that a card at its edge is still in the arena
    const arena = element("div", "arena", field);
    arena.setAttribute("role", "group");
    arena.setAttribute("aria-label", trial.wording.arena);
    const within = (point) => point.map((x) => Number(Math.min(Math.max(x, 0), 1).toFixed(4)));
    const pointAt = ({ clientX: x, clientY: y }) => {
      const [outer, inner] = [arena, field].map((box) => box.getBoundingClientRect());
      if (x < outer.left || x > outer.right || y < outer.top || y > outer.bottom) return undefined;
      return within([(x - inner.left) / inner.width, (y - inner.top) / inner.height]);
    };
    const view = board(trial, element("div", "surround", arena), pointAt);
    const draw = (points) =>
      points.forEach((point, index) => {
        view.put(index, point && field);
        point?.forEach((x, axis) => view.cards[index].style.setProperty(`--${"xy"[axis]}`, x));
      });
    const onKey = ({ key, shiftKey }) => {
      const index = view.current();
      if (index === undefined || !ARROWS[key]) return false;
      const point = trial.entries()[index].value ?? [0.5, 0.5];
      view.place(index, within(point.map((x, axis) => x + ARROWS[key][axis] * (shiftKey ? 0.01 : 0.05))));
      view.cards[index].focus();
      return true;
    };
    const isComplete = (points) => !points.includes(null) && new Set(points.map(String)).size > 1;
    return { ...view, draw, onKey, isComplete };
  };
}
