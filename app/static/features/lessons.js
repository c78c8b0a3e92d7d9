// Brings what a stage talks about into sight, and takes the browser's Back and Forward from stage to stage.

const MARGIN = 16;

const byId = (id) => document.getElementById(id);

let shown;

function showStage() {
  const card = byId("lesson");
  if (card?.dataset.stage === shown) return;
  shown = card?.dataset.stage;
  if (!card) return;
  const [pane, sight] = [byId("tab-decision"), byId(card.dataset.look)];
  // On a phone: the whole card, and as much of the sight as fits under it.
  for (const part of [sight?.closest("#inspector") ?? sight, card]) part?.scrollIntoView({ block: "nearest" });
  if (!pane) return;
  pane.scrollTop = 0;
  if (!pane.contains(sight)) return;
  const [within, box] = [pane, sight].map((part) => part.getBoundingClientRect());
  // All of it if it fits, clear of the tried split's bar, which sticks to the pane's foot. Or else its beginning.
  const foot = Math.min(within.bottom - (byId("trial")?.offsetHeight ?? 0), innerHeight);
  pane.scrollTop = Math.min(box.bottom - foot + MARGIN, box.top - within.top);
}

// Only on arriving at an address, or two tabs would take the run from each other at every click.
let hasArrived = true;

function onShown() {
  if (hasArrived) document.querySelector("#lesson-go[data-unasked]")?.click();
  hasArrived = false;
  showStage();
}

addEventListener("popstate", () => (hasArrived = true));
addEventListener("pageshow", (event) => (hasArrived ||= event.persisted));
document.addEventListener("click", ({ target }) => target.id === "lesson-reset" && (shown = undefined));
document.addEventListener("treestep:shown", onShown);
addEventListener("DOMContentLoaded", () => document.fonts.ready.then(onShown));
