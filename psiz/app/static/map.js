// <psiz-map data-map="{labels, short, z, neighbors}">: a map to zoom, hover over and search.

const MAP_HTML = `
  <div class="map-controls">
    <label>Across <select class="form-select across"></select></label>
    <label>Up <select class="form-select up"></select></label>
    <label class="find">Find a stimulus <input type="search" class="form-control"></label>
    <datalist></datalist>
    <div class="buttons">
      <button type="button" class="btn btn-default" data-zoom="1.5">Zoom in</button>
      <button type="button" class="btn btn-default" data-zoom="0.667">Zoom out</button>
      <button type="button" class="btn btn-default" data-zoom="0">Reset</button>
    </div>
  </div>
  <div class="map-body">
    <div class="map-plot">
      <canvas tabindex="0" role="img"
        aria-label="Map of the stimuli. Arrow keys move it; plus and minus zoom."></canvas>
      <div class="map-tip" role="tooltip" hidden></div>
    </div>
    <div class="map-neighbors" aria-live="polite"><p></p><ol></ol></div>
  </div>`;
const COLORS = { point: "#0067a3", chosen: "#c2410c", faded: "#a9bccb", text: "#1d2733" };
const MARGIN = 40, REACH = 14, MAX_LABELS = 150, MAX_SUGGESTIONS = 30;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

class StimulusMap extends HTMLElement {
  connectedCallback() {
    Object.assign(this, JSON.parse(this.dataset.map));
    this.innerHTML = MAP_HTML;
    this.canvas = this.querySelector("canvas");
    this.tip = this.querySelector(".map-tip");
    this.search = this.querySelector("input");
    this.axes = [...this.querySelectorAll("select")];
    this.axes.forEach((select, axis) => {
      this.z[0].forEach((_, k) => select.add(new Option(`Dimension ${k + 1}`, k)));
      select.selectedIndex = Math.min(axis, select.length - 1);
      select.onchange = () => this.reset();
    });
    this.listenToSearch();
    this.listenToCanvas();
    for (const button of this.querySelectorAll("[data-zoom]")) {
      const factor = Number(button.dataset.zoom);
      button.onclick = () => (factor ? this.zoomBy(factor) : this.reset());
    }
    this.reset();
    this.choose(-1);
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  listenToSearch() {
    const list = this.querySelector("datalist");
    this.search.setAttribute("list", (list.id = "stimulus-labels"));
    this.search.oninput = () => {
      const typed = this.search.value, lower = typed.trim().toLowerCase();
      const like = lower ? this.labels.filter((label) => label.toLowerCase().includes(lower)) : [];
      list.replaceChildren(...like.slice(0, MAX_SUGGESTIONS).map((label) => new Option("", label)));
      const best = like.includes(typed) ? typed : like.find((l) => l.toLowerCase() === lower);
      this.choose(this.labels.indexOf(best ?? like[0]));
    };
  }

  listenToCanvas() {
    const canvas = this.canvas;
    let dragged = 0;
    canvas.onpointerdown = (event) => {
      dragged = 0;
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      if (!event.buttons) return this.hover(this.nearest(event));
      dragged += Math.hypot(event.movementX, event.movementY);
      this.moveBy(event.movementX, event.movementY);
    };
    canvas.onpointerleave = () => this.hover(-1);
    canvas.onclick = (event) => dragged < 4 && this.pick(this.nearest(event));
    canvas.onwheel = (event) => {
      if (document.activeElement !== canvas && !event.ctrlKey) return; // let the page scroll
      event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY / 400), [event.offsetX, event.offsetY]);
    };
    canvas.onkeydown = (event) => {
      const factor = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 }[event.key];
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (factor) this.zoomBy(factor);
      else if (ARROWS[event.key]) this.moveBy(...ARROWS[event.key].map((step) => step * MARGIN));
      else return;
      event.preventDefault();
    };
  }

  reset() {
    const [across, up] = this.axes.map((select) => select.selectedIndex);
    this.points = this.z.map((row) => [row[across], this.z[0].length > 1 ? row[up] : 0]);
    const ends = [0, 1].map((axis) =>
      [Math.min, Math.max].map((end) => this.points.map((p) => p[axis]).reduce((a, b) => end(a, b))),
    );
    this.center = ends.map(([low, high]) => (low + high) / 2);
    this.span = ends.map(([low, high]) => high - low || 1e-6);
    this.zoom = 1;
    this.draw();
  }

  // One scale for both axes, so that distances on the screen are true.
  get scale() {
    const { clientWidth, clientHeight } = this.canvas;
    const fits = [(clientWidth - 2 * MARGIN) / this.span[0], (clientHeight - MARGIN) / this.span[1]];
    return this.zoom * Math.min(...fits);
  }

  positions() {
    const { clientWidth, clientHeight } = this.canvas, scale = this.scale;
    return this.points.map(([x, y]) => [
      clientWidth / 2 + (x - this.center[0]) * scale,
      clientHeight / 2 - (y - this.center[1]) * scale,
    ]);
  }

  isInView([x, y]) {
    return x >= 0 && y >= 0 && x <= this.canvas.clientWidth && y <= this.canvas.clientHeight;
  }

  moveBy(right, down) {
    this.center = [this.center[0] - right / this.scale, this.center[1] + down / this.scale];
    this.draw();
  }

  zoomBy(factor, at = this.screen[this.chosen]) {
    const { clientWidth, clientHeight } = this.canvas, before = this.zoom;
    this.zoom = Math.min(1000, Math.max(0.5, before * factor));
    const shift = 1 - this.zoom / before;
    const [x, y] = at ? [at[0] - clientWidth / 2, at[1] - clientHeight / 2] : [0, 0];
    this.moveBy(x * shift, y * shift);
  }

  nearest({ offsetX, offsetY }) {
    let [best, least] = [-1, REACH];
    this.screen.forEach(([x, y], index) => {
      const distance = Math.hypot(x - offsetX, y - offsetY);
      if (distance < least) [best, least] = [index, distance];
    });
    return best;
  }

  hover(index) {
    this.tip.hidden = index < 0;
    if (index < 0) return;
    this.tip.textContent = this.labels[index];
    [this.tip.style.left, this.tip.style.top] = this.screen[index].map((value) => `${value}px`);
  }

  pick(index) {
    this.search.value = this.labels[index] ?? "";
    this.choose(index);
  }

  choose(index) {
    this.chosen = index;
    const idle = this.search.value.trim()
      ? "No stimulus has that name."
      : "Find or click a stimulus to see its neighbours. Drag to move; click, then scroll to zoom.";
    this.querySelector(".map-neighbors p").textContent =
      index < 0 ? idle : `Most similar to ${this.short[index]}, over all dimensions`;
    const items = (this.neighbors[index] ?? []).map(([other, similarity]) => {
      const [item, link] = ["li", "button"].map((tag) => document.createElement(tag));
      [link.textContent, link.title] = [this.short[other], this.labels[other]];
      link.onclick = () => {
        this.pick(other);
        this.querySelector("li button")?.focus();
      };
      item.append(link, ` ${similarity.toFixed(2)}`);
      return item;
    });
    this.querySelector("ol").replaceChildren(...items);
    if (index >= 0 && !this.isInView(this.screen[index])) this.center = this.points[index];
    this.draw();
  }

  draw() {
    const { canvas } = this, pen = canvas.getContext("2d");
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    this.screen = this.positions();
    this.tip.hidden = true;
    const near = (this.neighbors[this.chosen] ?? []).map(([other]) => other);
    const marked = this.chosen >= 0 ? [this.chosen, ...near] : [];
    const visible = [...this.screen.keys()].filter((index) => this.isInView(this.screen[index]));
    const dot = (index, color, radius) => {
      pen.fillStyle = color;
      pen.beginPath();
      pen.arc(...this.screen[index], radius, 0, 2 * Math.PI);
      pen.fill();
    };
    pen.strokeStyle = COLORS.faded;
    for (const index of near) {
      pen.moveTo(...this.screen[this.chosen]);
      pen.lineTo(...this.screen[index]);
    }
    pen.stroke();
    const color = marked.length ? COLORS.faded : COLORS.point;
    for (const index of visible) dot(index, color, visible.length > 500 ? 2 : 4);
    for (const index of near) dot(index, COLORS.point, 5);
    if (marked.length) dot(this.chosen, COLORS.chosen, 7);
    this.drawLabels(pen, new Set([...marked, ...(visible.length > MAX_LABELS ? [] : visible)]));
  }

  // Each label takes a free side of its point, or waits for a closer zoom.
  drawLabels(pen, indices) {
    const taken = [...indices].map((index) => this.screen[index]).map(([x, y]) => [x - 4, x + 4, y, 9]);
    Object.assign(pen, { font: "13px system-ui", textBaseline: "middle", fillStyle: COLORS.text });
    for (const index of indices) {
      const [x, y] = this.screen[index], text = this.short[index];
      const { width } = pen.measureText(text);
      const isFree = ([left, at]) =>
        this.isInView([left, at - 6]) && this.isInView([left + width, at + 6]) &&
        taken.every(([l, r, row, gap]) => left > r || left + width < l || Math.abs(at - row) > gap);
      const middle = x - width / 2;
      const sides = [[x + 9, y], [x - 9 - width, y], [middle, y - 13], [middle, y + 14]];
      const side = sides.find(isFree) ?? (index === this.chosen && sides[0]);
      if (!side) continue;
      taken.push([side[0] - 3, side[0] + width + 3, side[1], 13]);
      pen.fillText(text, ...side);
    }
  }
}

customElements.define("psiz-map", StimulusMap);
