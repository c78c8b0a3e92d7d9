// Click or drag along the curve, or use its range's keys, to revisit a step or a round. The tree follows as fast as replies come.

import { go } from "../workbench.js";

const KEY_REST_MS = 400;

const byId = (id) => document.getElementById(id);

let wanted = null;
let sending = false;

/** One request at a time, always for the latest wish. Steps that are only passed stay out of the history. */
async function show(step, passing) {
  document.querySelector("#play[aria-pressed=true]")?.click();
  wanted = { step, passing };
  if (sending) return;
  sending = true;
  try {
    while (wanted) {
      const next = wanted;
      wanted = null;
      byId("moment").value = next.step; // the last reply has set it back
      await go(changesFor(next.step), { passing: next.passing });
    }
  } finally {
    sending = false;
  }
}

/** Whatever the form leaves out belongs to the step that is being left. */
function changesFor(step) {
  const kept = new FormData(byId("timeline"));
  const dropped = [...new URLSearchParams(byId("workbench").dataset.query).keys()].filter((name) => !kept.has(name));
  return { ...Object.fromEntries(dropped.map((name) => [name, null])), [byId("moment").name]: step };
}

/** The step nearest to the pointer, and its place as a share of the width. Growth and pruning each have a scale. */
function stepAt({ clientX }) {
  const chart = byId("curves");
  const [, start, grown, bend, last, end] = chart.dataset.bends.split(" ").map(Number);
  const x = new DOMPoint(clientX, 0).matrixTransform(chart.getScreenCTM().inverse()).x;
  const [first, steps, left, width] = x > bend ? [grown, last - grown, bend, end - bend] : [0, grown, start, bend - start];
  const moved = steps && Math.round(steps * Math.min(Math.max((x - left) / width, 0), 1));
  return { step: first + moved, share: (left + (steps && (width * moved) / steps)) / chart.viewBox.baseVal.width };
}

function point({ step, share }) {
  const label = Object.assign(document.createElement("span"), { textContent: `${byId("timeline").dataset.unit} ${step.toLocaleString("en")}` });
  byId("timeline-cursor").replaceChildren(label);
  byId("timeline-cursor").style.left = `${100 * share}%`;
}

const onCurve = (event) => event.target.matches?.("#timeline .frame");

let drag = null; // its `step` is the last that it passed

document.addEventListener("pointerdown", (event) => {
  if (!onCurve(event) || event.button || !event.isPrimary) return;
  event.target.setPointerCapture(event.pointerId);
  drag = { from: event.clientX, step: null };
  point(stepAt(event));
});

document.addEventListener("pointermove", (event) => {
  if (!onCurve(event) || !event.isPrimary) return;
  const at = stepAt(event);
  point(at);
  // A finger that scrolls the page strays sideways a little.
  if (drag && at.step !== drag.step && (drag.step !== null || Math.abs(event.clientX - drag.from) > 4)) show((drag.step = at.step), true);
});

function release(event) {
  if (!drag || !event.isPrimary) return;
  const step = event.type === "pointerup" ? stepAt(event).step : drag.step;
  drag = null;
  if (step !== null) show(step, false);
}

document.addEventListener("pointerup", release);
document.addEventListener("pointercancel", release);
document.addEventListener("pointerout", (event) => onCurve(event) && byId("timeline-cursor").replaceChildren());

let resting;

document.addEventListener("input", ({ target }) => {
  if (target.id !== "moment") return;
  show(target.valueAsNumber, true);
  clearTimeout(resting);
  // Where the keys come to rest goes into the history, even if its request is still waiting.
  resting = setTimeout(() => (wanted ? (wanted.passing = false) : go()), KEY_REST_MS);
});

// On a large table, the single tree that an ensemble is compared with grows beside the clicks, not ahead of them.
const singleTree = byId("timeline")?.dataset.singleTree;
if (singleTree) fetch(singleTree, { method: "POST" }).then(({ ok }) => ok && go({}, { passing: true }), () => {});
