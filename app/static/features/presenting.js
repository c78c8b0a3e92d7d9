// The lecturer's side of the classroom: the clicker, leading the class, what arrives live, and the share dialog.

import { announce } from "../page.js";
import { listen } from "../stream.js";
import { go, press } from "../workbench.js";

const byId = (id) => document.getElementById(id);
const dialog = byId("dialog");
const [RENEW_MS, FORKS_MS, LEADING] = [30_000, 1000, "treestep-leading"];

document.addEventListener("keydown", (event) => {
  const id = { PageDown: "present-next", PageUp: "present-back" }[event.key];
  if (!byId(id) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (dialog.open) dialog.close(); // the QR code is the first slide
  else if (!event.repeat) press(id);
});

const streams = {};

/** Listen for as long as the element is on the page. */
function follow(id, on) {
  const url = byId(id)?.dataset.stream;
  if (url) streams[id] ??= listen(url, on);
  else streams[id] = void streams[id]?.();
}

let forksTimer;

// A class hands in all at once, so the view is drawn again at most once a second.
function onForks(state) {
  clearTimeout(forksTimer?.id);
  if (byId("forks")?.dataset.state === state) return;
  const due = Math.max(forksTimer?.due ?? 0, Date.now());
  const show = () => {
    forksTimer.due = Date.now() + FORKS_MS;
    go({}, { passing: true });
  };
  forksTimer = { due, id: setTimeout(show, due - Date.now()) };
}

function onTally({ state, html }) {
  const [question, target] = [byId("question"), byId("tally")];
  if (question?.dataset.state === state) htmx.swap({ sourceElement: target, target, text: html, swap: "innerMorph" });
  else if (question && !byId("workbench").ariaBusy) go(); // it was changed from another window
}

const post = (url, fields) => fetch(url, { method: "POST", body: new URLSearchParams(fields) }).catch(() => {});

// Phones are held to the projector only while it is heard from.
const renew = () => byId("presenting")?.dataset.renew && post(byId("presenting").dataset.renew);
setInterval(renew, RENEW_MS);
document.addEventListener("visibilitychange", renew);

// The lecturer is where they change a run, and where the tab goes that was last with the class. sessionStorage is a
// tab's own, so opening another moves nobody.
let reported;

async function lead(hasChanged) {
  const [state, presenting] = [byId("class-state")?.dataset, Boolean(byId("presenting"))];
  if (!state) return;
  const { path, query } = byId("workbench").dataset;
  const report = async (code, was_presenting = false) => (await post(`${state.follow}?${query}`, { code, was_presenting }))?.text();
  const now = `${state.here} ${presenting}`;
  if (now === reported) {
    if (hasChanged && !state.own && (await report(state.other)) === "true") go({}, { passing: true });
    return;
  }
  reported = now;
  const last = JSON.parse(sessionStorage.getItem(LEADING)) ?? { code: presenting && state.own };
  if (state.here) sessionStorage.setItem(LEADING, JSON.stringify({ code: state.here, path, presenting }));
  if (last.presenting && !presenting && last.path === path) post(`${path}/present/exit`); // by the browser's Back
  if (!last.code || last.code === state.here) return;
  await report(last.code, last.presenting);
  go({}, { passing: true });
}

function onShown(event) {
  follow("question", { tally: onTally });
  follow("forks", { forks: onForks });
  lead(event?.detail.changed);
}

document.addEventListener("treestep:shown", onShown);
addEventListener("pageshow", (event) => event.persisted && (reported = null));
onShown();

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
