// The Decision view: dragging a cut, copying LaTeX, and keeping in view what was asked for.

import { announce } from "../page.js";

const KEY_MS = 250; // arrow keys are scored once they pause
const byId = (id) => document.getElementById(id);
const pointsOf = (chart) => [...chart.querySelector("polyline").points];

let dragged = null;
let timer;
let wanted = null; // the id of what the next reply should show
let stops = {};

// The threshold and gain at each point of the line are fetched only when someone reaches for the chart.
function labelsOf(chart) {
  const key = chart.dataset.stops + chart.querySelector("polyline").getAttribute("points");
  if (stops.key !== key) {
    const labels = fetch(chart.dataset.stops).then((reply) => (reply.ok ? reply.json() : Promise.reject()));
    stops = { key, labels: labels.catch(() => ((stops = {}), [])) };
  }
  return stops.labels;
}

async function moveTo(chart, index) {
  const [{ x, y }, handle] = [pointsOf(chart)[index], chart.querySelector(".handle")];
  handle.setAttribute("transform", `translate(${x} 0)`);
  handle.removeAttribute("visibility");
  handle.querySelector("circle").setAttribute("cy", y);
  chart.setAttribute("aria-valuenow", index);
  const [value, score] = (await labelsOf(chart))[index] ?? [];
  if (!value || !chart.isConnected) return;
  handle.querySelector("text").textContent = `${value} → ${score}`;
  handle.querySelector("text").setAttribute("text-anchor", ["start", "middle", "end"][Math.floor((3 * x) / chart.viewBox.baseVal.width)]);
  chart.setAttribute("aria-valuetext", `${value}, scoring ${score}`);
  byId("cut").value = value;
}

function follow(chart, { clientX, clientY }) {
  const { x } = new DOMPoint(clientX, clientY).matrixTransform(chart.getScreenCTM().inverse());
  const distances = pointsOf(chart).map((point) => Math.abs(point.x - x));
  return moveTo(chart, distances.indexOf(Math.min(...distances)));
}

const score = () => byId("cut-form")?.requestSubmit();

document.addEventListener("pointerover", ({ target }) => target.id === "thresholds" && labelsOf(target));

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
  follow(dragged, event).then(score);
  dragged.blur(); // so that the arrow keys step again
  dragged = null;
});

document.addEventListener("keydown", (event) => {
  const chart = event.target.closest?.("#thresholds");
  const moves = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -10, PageUp: 10, Home: -1e9, End: 1e9 };
  if (!chart || !(event.key in moves)) return;
  event.preventDefault();
  const [now, last] = ["aria-valuenow", "aria-valuemax"].map((name) => Number(chart.getAttribute(name)));
  moveTo(chart, Math.min(Math.max(now + moves[event.key], 0), last)).then(() => {
    clearTimeout(timer);
    timer = setTimeout(score, KEY_MS);
  });
});

// The clipboard API needs HTTPS, which a classroom's server may lack. If this is refused too, the text stays selected.
function copy(field) {
  field.focus({ preventScroll: true });
  field.select();
  if (!document.execCommand("copy")) return field.scrollIntoView({ block: "nearest" });
  const link = byId("copy-latex");
  const label = link.textContent;
  field.remove();
  link.focus({ preventScroll: true });
  announce((link.textContent = "Copied"));
  setTimeout(() => (link.textContent = label), 1500);
}

document.addEventListener("click", ({ target }) => {
  if (target.id === "print") print();
  if (target.matches(".topics [aria-expanded=false]")) wanted = target.id === "topic-cut" ? "cutting" : "more";
  if (target.closest("[form=use], #show-candidates, #show-review")) wanted = "verdict";
});

// Safari has popovers only from version 17.
if (!("popover" in HTMLElement.prototype)) {
  document.addEventListener("click", ({ target }) => {
    const asked = target.closest(".term")?.getAttribute("popovertarget");
    for (const each of document.querySelectorAll(".definition")) {
      each.classList.toggle("open", each.id === asked && !each.classList.contains("open"));
    }
  });
}

document.addEventListener("submit", ({ target }) => target.id === "cut-form" && (wanted = "cutting"));

// A checkbox or a list would keep the arrow keys for itself.
document.addEventListener("change", ({ target }) => target.id === "fine" && byId("step")?.focus({ preventScroll: true }));

let shown = byId("verdict")?.textContent;

document.addEventListener("treestep:shown", () => {
  const pane = byId("tab-decision");
  if (!pane) return;
  const heading = byId("verdict")?.textContent;
  if (heading !== shown) pane.scrollTop = 0;
  shown = heading;
  byId(wanted)?.scrollIntoView({ block: "nearest" });
  wanted = null;
  if (byId("latex")) copy(byId("latex"));
  // Morphing keeps what was typed, but these fields show the URL's query.
  for (const input of pane.querySelectorAll("#cut, [type=number]")) {
    if (input !== document.activeElement || input.closest(".pager")) input.value = input.defaultValue;
  }
});
