// The server fits the tree to its frame. This adds zooming in on it, and moving through it by keyboard.

const CLOSEST = 4;
const STEP = 1.4;
const DRAG = 5; // pixels, beyond which a press is no click
const AROUND = 110; // the room that is shown around a node that is brought into view

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const oneScreen = matchMedia("(min-width: 56rem) and (min-height: 30rem)"); // as in workbench.css
const still = matchMedia("(prefers-reduced-motion: reduce)");
const chosen = () => document.querySelector("#tree .chosen");
const transformOf = (element) => element.getAttribute("transform").match(/-?[\d.]+/g).map(Number); // not where it is gliding

/** Zoom to `scale`, and pan as little as keeps `node` in view. */
function show(panzoom, scale, node = chosen()) {
  const { clientWidth, clientHeight } = byId("tree");
  const unit = (transformOf(node.parentNode)[0] * clientWidth) / byId("camera").viewBox.baseVal.width;
  const [x, y] = transformOf(node);
  const pan = (now, place, side) => {
    const reach = Math.max(side / 2 / scale - AROUND * unit, 0);
    const [centred, furthest] = [side / 2 - place * unit, (side - side / scale) / 2];
    return clamp(clamp(now, centred - reach, centred + reach), -furthest, furthest);
  };
  const [startX, startY] = [pan(panzoom.getPan().x, x, clientWidth), pan(panzoom.getPan().y, y + 25, clientHeight)];
  panzoom.reset({ startScale: scale, startX, startY, contain: null, animate: !still.matches });
}

function zoom(panzoom, how) {
  show(panzoom, clamp(panzoom.getScale() * { in: STEP, out: 1 / STEP, fit: 0 }[how], 1, CLOSEST));
}

function listenToPointer(panzoom) {
  const tree = byId("tree");
  let pressed;
  tree.addEventListener("pointerdown", (event) => (pressed = event), true);
  tree.addEventListener("click", (event) => {
    if (event.detail && pressed && Math.hypot(event.x - pressed.x, event.y - pressed.y) > DRAG) event.preventDefault();
  });
  tree.addEventListener("wheel", (event) => (event.ctrlKey || oneScreen.matches) && panzoom.zoomWithWheel(event), { passive: false });
  document.addEventListener("click", ({ target }) => {
    const how = target.closest("[data-zoom]")?.dataset.zoom;
    if (how) zoom(panzoom, how);
  });
}

function listenToKeys(panzoom) {
  byId("tree").addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && event.key === "ArrowDown")) return;
    const nodes = [...document.querySelectorAll("#tree .node")];
    const at = nodes.indexOf(event.target);
    const next = nodes[{ ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: nodes.length - 1 }[event.key]];
    const how = { "+": "in", "=": "in", "-": "out", 0: "fit" }[event.key];
    if (next || how) event.preventDefault();
    if (how) zoom(panzoom, how);
    next?.focus({ preventScroll: true });
  });
  byId("tree").addEventListener("click", (event) => {
    if (event.detail || !event.target.closest(".more, .levels, .ghost")) return; // these stand in for another node
    document.addEventListener("treestep:shown", () => chosen().focus({ preventScroll: true }), { once: true });
  });
  document.addEventListener("focusin", ({ target }) => {
    if (target.matches("#tree .node:focus-visible")) show(panzoom, panzoom.getScale(), target);
  });
}

if (byId("tree-card")) {
  const options = { canvas: true, contain: "outside", minScale: 1, maxScale: CLOSEST, duration: 280, easing: "ease" };
  const panzoom = Panzoom(byId("camera"), { ...options, cursor: "", overflow: "clip", touchAction: "" });
  byId("camera").addEventListener("panzoomchange", ({ detail }) => document.body.classList.toggle("tree-zoomed", detail.scale > 1.001));
  document.addEventListener("treestep:shown", () => panzoom.getScale() > 1 && show(panzoom, panzoom.getScale()));
  listenToPointer(panzoom);
  listenToKeys(panzoom);
}
document.addEventListener("htmx:before:swap", () => document.body.classList.add("tree-growing"), { once: true });
