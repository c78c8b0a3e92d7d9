// The lecturer's side of the classroom: the clicker, the live tally and the share dialog.

import { announce } from "../page.js";
import { listen } from "../stream.js";
import { go, press } from "../workbench.js";

const byId = (id) => document.getElementById(id);
const dialog = byId("dialog");

document.addEventListener("keydown", (event) => {
  const id = { PageDown: "present-next", PageUp: "present-back" }[event.key];
  if (!byId(id) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (dialog.open) dialog.close(); // the QR code is the first slide
  else if (!event.repeat) press(id);
});

let stopListening;

function followTally() {
  const url = byId("question")?.dataset.stream;
  if (url) stopListening ??= listen(url, { tally: onTally });
  else stopListening = void stopListening?.();
}

function onTally({ state, html }) {
  const [question, target] = [byId("question"), byId("tally")];
  if (question?.dataset.state === state) htmx.swap({ sourceElement: target, target, text: html, swap: "innerMorph" });
  else if (question && !byId("workbench").ariaBusy) go(); // it was changed from another window
}

document.addEventListener("treestep:shown", followTally);
followTally();

// The workbench behind the share dialog shows whether the run is shared, and at which address.
let shownAddress;
new MutationObserver(() => {
  const { shared, join } = byId("share-state")?.dataset ?? {};
  const moved = shownAddress && join && join !== shownAddress;
  shownAddress = join;
  if (shared && byId("workbench") && (moved || shared !== byId("workbench").dataset.shared)) go();
}).observe(dialog, { childList: true });

document.addEventListener("click", async ({ target }) => {
  const field = byId(target.dataset.copyFrom);
  if (!field) return;
  field.select();
  if (navigator.clipboard) await navigator.clipboard.writeText(field.value);
  else document.execCommand("copy"); // a laptop's plain HTTP has no clipboard API
  target.textContent = "Copied";
  announce("Copied.");
});
