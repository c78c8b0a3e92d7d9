// The decision pane: dragging a cut, copying LaTeX, and bringing opened depth into view.

import { announce } from "../page.js";

const KEY_MS = 250; // arrow keys are scored once they pause
const byId = (id) => document.getElementById(id);
const stopsOf = (chart) => JSON.parse(chart.dataset.stops);

let dragged = null;
let timer;
let opening = null;

function moveTo(chart, index) {
  const [x, y, value, score] = stopsOf(chart)[index];
  const handle = chart.querySelector(".handle");
  handle.setAttribute("transform", `translate(${x} 0)`);
  handle.removeAttribute("visibility");
  handle.querySelector("circle").setAttribute("cy", y);
  handle.querySelector("text").textContent = `${value} → ${score}`;
  handle.querySelector("text").setAttribute("text-anchor", x > chart.viewBox.baseVal.width - 70 ? "end" : "middle");
  chart.ariaValueNow = index;
  chart.ariaValueText = `${value}, scoring ${score}`;
  byId("cut").value = value;
}

function follow(chart, { clientX, clientY }) {
  const { x } = new DOMPoint(clientX, clientY).matrixTransform(chart.getScreenCTM().inverse());
  const distances = stopsOf(chart).map(([at]) => Math.abs(at - x));
  moveTo(chart, distances.indexOf(Math.min(...distances)));
}

const score = () => byId("cut-form")?.requestSubmit();

document.addEventListener("pointerdown", (event) => {
  dragged = event.button ? null : event.target.closest("#thresholds");
  if (!dragged) return;
  dragged.setPointerCapture(event.pointerId);
  if (event.pointerType !== "touch") follow(dragged, event); // a finger may only be scrolling
});

document.addEventListener("pointermove", (event) => dragged && follow(dragged, event));
document.addEventListener("pointercancel", () => (dragged = null));

document.addEventListener("pointerup", (event) => {
  if (!dragged) return;
  follow(dragged, event);
  dragged.blur(); // so that the arrow keys step again
  dragged = null;
  score();
});

document.addEventListener("keydown", (event) => {
  const chart = event.target.closest?.("#thresholds");
  const moves = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -10, PageUp: 10, Home: -1e9, End: 1e9 };
  if (!chart || !(event.key in moves)) return;
  event.preventDefault();
  moveTo(chart, Math.min(Math.max(Number(chart.ariaValueNow) + moves[event.key], 0), Number(chart.ariaValueMax)));
  clearTimeout(timer);
  timer = setTimeout(score, KEY_MS);
});

// The clipboard API needs HTTPS, which a classroom's server may lack. The copy event does not.
function copy(button) {
  const fill = (event) => {
    event.clipboardData.setData("text/plain", button.dataset.latex);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const outcome = document.execCommand("copy") ? "Copied" : "Could not copy";
  document.removeEventListener("copy", fill);
  announce((button.textContent = outcome));
  setTimeout(() => (button.textContent = "Copy as LaTeX"), 1500);
}

document.addEventListener("click", ({ target }) => {
  if (target.id === "copy-latex") copy(target);
  if (target.id === "print") print();
  if (target.matches(".topics [aria-expanded=false]")) opening = { "topic-groups": "groups", "topic-cut": "thresholds" }[target.id] ?? "topic";
});

// A checkbox or a list would keep the arrow keys for itself.
document.addEventListener("change", ({ target }) => target.id === "fine" && byId("step")?.focus({ preventScroll: true }));

let shown = byId("headline")?.parentNode.textContent;

document.addEventListener("treestep:shown", () => {
  const pane = byId("tab-decision");
  if (!pane) return;
  const heading = byId("headline")?.parentNode.textContent;
  if (heading !== shown) pane.scrollTop = 0;
  shown = heading;
  if (opening) byId(opening)?.scrollIntoView({ block: "nearest" });
  opening = null;
  // Morphing keeps what was typed or ticked, but these fields show the URL's query.
  for (const input of pane.querySelectorAll("#cut, #groups input, #fine")) {
    if (input.matches("[type=radio], [type=checkbox]")) input.checked = input.defaultChecked;
    else if (input !== document.activeElement) input.value = input.defaultValue;
  }
});
