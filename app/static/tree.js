// The camera on the tree: it follows the selected node, and can be panned, zoomed and fitted.

const LARGEST = 1.15; // that fitting zooms in to
const LEGIBLE = 0.84; // only the viewer zooms out beyond this: titles of 12 px, or 16 px when presenting at 1280x720
const IN_HAND = 0.62; // enough on a phone, if that shows the tree whole
const FAR = 0.42; // small print is hidden
const RECOGNISABLE = 0.1; // the least at which a tree's shape is worth showing
const EDGE = 10;
const DRAG = 5;

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const magnified = () => parseFloat(getComputedStyle(document.documentElement).fontSize) / 16; // when presenting
const phone = matchMedia("(max-width: 40rem)");
const still = matchMedia("(prefers-reduced-motion: reduce)");

function bounds() {
  const [x, y, width, height] = byId("viewport").dataset.bounds.split(" ").map(Number);
  return { x, y, width, height };
}

const chosen = () => document.querySelector("#tree .chosen") ?? document.querySelector("#tree .node");
const placeOf = (node) => node.getAttribute("transform").match(/-?[\d.]+/g).map(Number); // not where it is gliding

// A node with its label above, clear of the overview map, and, as far as there is room, its children below.
function surroundings(node, room) {
  const [x, y] = placeOf(node);
  let reach = 0;
  for (let next = node.nextElementSibling; next && placeOf(next)[1] > y; next = next.nextElementSibling) {
    if (next.ariaLevel - node.ariaLevel === 1) reach = Math.max(reach, Math.abs(placeOf(next)[0] - x));
  }
  const width = Math.min(2 * reach + 220, room);
  return { x: x - width / 2, y: y - 85, width, height: reach ? 285 : 175 };
}

// The start of a window along one axis: moved as little as shows the part, and never off the whole.
function windowStart(start, size, whole, wholeSize, part, partSize) {
  if (wholeSize <= size) return whole - (size - wholeSize) / 2;
  const shown = partSize > size ? part - (size - partSize) / 2 : clamp(start, part + partSize - size, part);
  return clamp(shown, whole, whole + wholeSize - size);
}

class Camera {
  byHand = false; // the viewer has chosen the scale
  fitted = false; // the viewer has asked to see all that is drawn, however small

  constructor() {
    this.viewport = byId("viewport");
    this.seen = this.situation();
    byId("tree").removeAttribute("viewBox");
    const start = this.framing(this.ownScale(), chosen());
    this.panzoom = Panzoom(byId("camera"), {
      ...start, canvas: true, minScale: 0.01, maxScale: 3, duration: 280, easing: "ease", cursor: "", touchAction: "",
    });
  }

  fitScale() {
    const { width, height } = bounds();
    return Math.min((this.viewport.clientWidth - EDGE) / width, (this.viewport.clientHeight - EDGE) / height, LARGEST * magnified());
  }

  situation() {
    const { step, extent } = this.viewport.dataset;
    return { step: Number(step), extent, node: chosen().id };
  }

  // All that is drawn if it can be read, and otherwise as much as can be.
  ownScale() {
    const [fit, legible] = [this.fitScale(), LEGIBLE * magnified()];
    return this.fitted || fit >= (phone.matches ? IN_HAND : legible) ? fit : legible;
  }

  // What is in view, in the picture's coordinates.
  window(scale = this.panzoom.getScale()) {
    const { x, y } = this.panzoom?.getPan() ?? { x: Infinity, y: Infinity };
    return { x: -x, y: -y, width: this.viewport.clientWidth / scale, height: this.viewport.clientHeight / scale };
  }

  framing(scale, node) {
    const [view, whole] = [this.window(scale), bounds()];
    const part = surroundings(node, view.width);
    if (scale !== this.panzoom?.getScale()) view.x = part.x + (part.width - view.width) / 2;
    const x = windowStart(view.x, view.width, whole.x, whole.width, part.x, part.width);
    const y = windowStart(view.y, view.height, whole.y, whole.height, part.y, part.height);
    return { startScale: scale, startX: -x, startY: -Math.max(y, whole.y - 2 * EDGE) }; // a small tree hangs from the top
  }

  show(scale, node = chosen(), animate = true) {
    this.panzoom.reset({ ...this.framing(scale, node), animate: animate && !still.matches });
  }

  follow(animate = true) {
    const [before, now, scale] = [this.seen, this.situation(), this.panzoom.getScale()];
    const moved = now.node !== before.node || now.step !== before.step;
    this.seen = now;
    if (now.extent !== before.extent || Math.abs(now.step - before.step) > 1) this.byHand = false;
    if (now.extent !== before.extent) this.fitted = now.extent.endsWith("more") && this.fitScale() >= RECOGNISABLE; // Show all
    else if (moved) this.fitted = false;
    if (this.byHand) return moved && this.show(scale);
    this.show(this.ownScale(), chosen(), animate);
  }

  zoom(how) {
    this.fitted = how === "fit";
    this.byHand = !this.fitted;
    this.show(this.fitted ? this.fitScale() : clamp(this.panzoom.getScale() * (how === "in" ? 1.4 : 1 / 1.4), 0.01, 3));
  }

  centreOn({ x, y }) {
    const view = this.window();
    this.panzoom.pan(view.width / 2 - x, view.height / 2 - y, { animate: false });
  }

  showWindow() {
    const [view, whole] = [this.window(), bounds()];
    const cropped = ["x", "y"].some((axis) => {
      const size = axis === "x" ? "width" : "height";
      return view[axis] > whole[axis] + EDGE || view[axis] + view[size] < whole[axis] + whole[size] - EDGE;
    });
    document.body.classList.toggle("tree-cropped", cropped);
    document.body.classList.toggle("tree-far", this.panzoom.getScale() < FAR);
    for (const [name, value] of Object.entries(view)) byId("overview-window").setAttribute(name, value);
  }
}

function listenToPointer(camera) {
  const [tree, overview] = [byId("tree"), byId("overview")];
  let pressed;
  tree.addEventListener("pointerdown", (event) => (pressed = event), true);
  tree.addEventListener("click", (event) => {
    if (event.detail && pressed && Math.hypot(event.x - pressed.x, event.y - pressed.y) > DRAG) event.preventDefault();
  });
  tree.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && document.documentElement.scrollHeight > innerHeight) return; // the page scrolls instead
    camera.byHand = true;
    camera.panzoom.zoomWithWheel(event);
  }, { passive: false });
  tree.addEventListener("touchmove", (event) => (camera.byHand ||= event.touches.length > 1), { passive: true });

  for (const type of ["pointerdown", "pointermove"]) {
    overview.addEventListener(type, (event) => {
      if (event.buttons !== 1) return;
      overview.setPointerCapture(event.pointerId);
      camera.centreOn(new DOMPoint(event.x, event.y).matrixTransform(overview.getScreenCTM().inverse()));
    });
  }
  document.addEventListener("click", ({ target }) => {
    const how = target.closest("[data-zoom]")?.dataset.zoom;
    if (how) camera.zoom(how);
  });
}

function listenToKeys(camera) {
  byId("tree").addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const nodes = [...document.querySelectorAll("#tree .node")];
    const at = nodes.indexOf(event.target);
    const next = nodes[{ ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: nodes.length - 1 }[event.key]];
    const how = { "+": "in", "=": "in", "-": "out", 0: "fit" }[event.key];
    if (next || how) event.preventDefault();
    if (how) camera.zoom(how);
    next?.focus({ preventScroll: true });
  });
  document.addEventListener("focusin", ({ target }) => {
    if (target.matches("#tree .node:focus-visible")) camera.show(camera.panzoom.getScale(), target);
  });
}

if (byId("viewport")) {
  const camera = new Camera();
  byId("camera").addEventListener("panzoomchange", () => camera.showWindow());
  document.addEventListener("treestep:shown", () => {
    camera.follow();
    camera.showWindow();
  });
  new ResizeObserver(() => camera.follow(document.body.classList.contains("tree-growing"))).observe(camera.viewport);
  document.addEventListener("htmx:before:swap", () => document.body.classList.add("tree-growing"), { once: true });
  listenToPointer(camera);
  listenToKeys(camera);
}
