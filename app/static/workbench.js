// Sends the links and forms marked data-go, one at a time, and morphs the workbench with each reply.

import { hasMisfit, tellSizes } from "./frames.js";
import { announce, dismissProblems, isPlainClick, mirror, openDialog } from "./page.js";

const PLAY_MS = 900;
const LAZY_MS = 70;
const LAZY = "[data-lazy] *";
const RESIZE_MS = 100;
const KEPT_MS = [500, 1500, 5000]; // after Stop, the server takes a moment to store what is worth keeping

const byId = (id) => document.getElementById(id);
const workbench = () => byId("workbench");
const here = () => workbench().dataset.path + (workbench().dataset.query && `?${workbench().dataset.query}`);
const isOff = (control) => !control || control.ariaDisabled === "true";

// The queue. A request is made up only when its turn comes, so it never carries a stale query or revision.

const waiting = [];
let draining = null;

function enqueue(makeRequest) {
  waiting.push(makeRequest);
  return (draining ??= Promise.resolve().then(drain));
}

async function drain() {
  clearTimeout(lazyTimer); // they wait for a lull
  try {
    while (waiting.length) {
      const request = waiting.shift()();
      if (request) await send(request);
      if (!waiting.length && hasMisfit(workbench(), LAZY)) waiting.push(refresh);
    }
  } finally {
    draining = null;
    workbench().ariaBusy = null;
  }
  mirror(workbench(), LAZY);
  lazyTimer = setTimeout(loadLazyParts, LAZY_MS);
}

const refresh = () => ({ url: here(), remember: false, unasked: true });

/** Have the pictures drawn again if their frames have changed. */
const refit = () => enqueue(() => null);

function halt() {
  waiting.length = 0;
  setPlaying(false);
}

async function send({ method = "GET", url, fields, remember = true, unasked = false, passing = false, fromDialog = false }) {
  const [focused, around] = [document.activeElement.id, document.activeElement.closest("[data-keeps-focus]")];
  const revision = workbench().dataset.revision;
  let outcome;
  const source = document.createElement("div"); // of this request alone, so that its events can be told from others'
  source.addEventListener("htmx:config:request", ({ detail: { ctx } }) => {
    outcome = ctx;
    if (fields) ctx.request.body = fields;
  });
  document.body.append(source);
  workbench().ariaBusy = "true";
  tellSizes(workbench(), LAZY);
  await htmx.ajax(method, url, { source, target: workbench(), swap: "outerMorph" });
  source.remove();

  const status = outcome.status === "swapped" ? outcome.response.status : 0;
  if (status !== 200) {
    halt();
    // It was changed elsewhere, or stopped just too late.
    if (method !== "GET" && (status === 409 || outcome.request.signal.aborted)) waiting.push(refresh);
    return;
  }
  if (!passing && here() !== location.pathname + location.search) {
    history[remember ? "pushState" : "replaceState"](null, "", here());
  }
  if (fromDialog) byId("dialog").close();
  if (focused && document.activeElement === document.body) {
    (byId(focused) ?? around?.querySelector("button") ?? byId("step"))?.focus({ preventScroll: true });
  }
  showPlaying();
  if (!unasked && !passing) {
    dismissProblems();
    announce(announcement());
  }
  document.dispatchEvent(new CustomEvent("treestep:shown", { detail: { changed: revision !== workbench().dataset.revision } }));
}

function announcement() {
  const picked = "picked" in byId("announcement").dataset && document.querySelector("#tree [aria-selected=true] > title");
  return [picked, byId("announcement"), byId("sentence") ?? byId("headline")].map((part) => part?.textContent ?? "").join(" ").trim();
}

// What `url` changes in the query that it was made with, applied to the query as it is now.
function rebased(url, madeWith, chosen) {
  const [then, now] = [madeWith, workbench().dataset.query].map((query) => new URLSearchParams(query));
  const asked = url.searchParams;
  for (const name of new Set([...then.keys(), ...now.keys()])) {
    if (asked.get(name) !== then.get(name) || chosen.includes(name)) continue;
    if (now.has(name)) asked.set(name, now.get(name));
    else asked.delete(name);
  }
  if (asked.has("revision")) asked.set("revision", workbench().dataset.revision);
  return url.pathname + url.search;
}

function requestOf(control, submitter) {
  const madeWith = ((submitter ?? control).closest("[data-query]") ?? workbench()).dataset.query;
  const address = submitter?.getAttribute("formaction") ?? control.getAttribute("href") ?? control.getAttribute("action");
  const url = new URL(address ?? here(), location);
  const method = (control.getAttribute("method") ?? "get").toUpperCase();
  const fields = control.matches("form") ? new FormData(control, submitter) : null;
  if (fields && method === "GET") url.search = new URLSearchParams(fields);
  const chosen = [...control.querySelectorAll("[name]:not([type=hidden])")].map((field) => method === "GET" && field.name);
  const fromDialog = method !== "GET" && byId("dialog").contains(control);
  const remember = method === "GET" || Boolean(submitter?.matches("[data-remember]")); // in the browser's history
  return () => ({ method, url: rebased(url, madeWith, chosen), fields: method === "GET" ? null : fields, remember, fromDialog });
}

/** Press a button of the toolbar, as it will be when its turn comes. */
export function press(id) {
  return enqueue(() => {
    const control = byId(id);
    if (isOff(control)) return null;
    return { ...(control.form ? requestOf(control.form, control) : requestOf(control))(), remember: false };
  });
}

/**
 * Show the workbench again, with these query parameters changed. Null removes one.
 * A `passing` view, as in a drag, is neither announced nor put in the history.
 */
export function go(changes = {}, { passing = false } = {}) {
  return enqueue(() => {
    const url = new URL(here(), location);
    for (const [name, value] of Object.entries(changes)) url.searchParams.set(name, value ?? "");
    return { url: url.pathname + url.search, passing };
  });
}

// Play

let playing = null;
let pace = "step"; // the button that Play presses: of an ensemble's two, the last that was used

function setPlaying(on) {
  playing = on ? Symbol() : null;
  showPlaying();
  if (on) play(playing);
}

function showPlaying() {
  byId("play")?.setAttribute("aria-pressed", Boolean(playing));
  for (const item of document.querySelectorAll("[data-play]")) item.ariaCurrent = item.dataset.play === pace ? "true" : null;
}

async function play(turn) {
  while (playing === turn) {
    await press(pace);
    if (isOff(byId("step"))) return setPlaying(false);
    await htmx.timeout(PLAY_MS);
  }
}

// Lazy parts keep what they show until the new content arrives.

const loads = new WeakMap();
let lazyTimer;

function loadLazyParts() {
  for (const part of document.querySelectorAll("[data-lazy]")) {
    const version = `${workbench().dataset.revision} ${part.dataset.lazy}`;
    if (loads.get(part)?.version === version && !hasMisfit(part)) continue;
    loads.get(part)?.abort?.();
    const load = { version };
    loads.set(part, load);
    part.addEventListener("htmx:config:request", ({ detail }) => (load.abort = detail.ctx.request.abort), { once: true });
    part.ariaBusy = "true";
    tellSizes(part);
    htmx.ajax("GET", part.dataset.lazy, { source: part, target: part, swap: "innerMorph" }).then(() => {
      if (loads.get(part) !== load) return;
      part.ariaBusy = null;
      if (hasMisfit(part)) loadLazyParts();
    });
  }
}

// Events

// By the second click of two, or the repeat of a held key, the button under it may say something else.
const isOnce = (control) => control.form?.matches("[data-go][method=post]") && !control.matches("[data-press]");

function onClick(event) {
  const button = event.target.closest("button");
  if (button && isOnce(button) && event.detail > 1) return event.preventDefault();
  const control = event.target.closest("a[data-go], a[data-dialog], [data-press], [data-play], #play");
  if (!control || event.defaultPrevented || !isPlainClick(event)) return;
  event.preventDefault();
  if (control.matches("[data-dialog]")) return showDialog(control);
  if (control.id === "play") return setPlaying(!playing && !isOff(control));
  if (control.dataset.play) {
    pace = control.dataset.play;
    return setPlaying(!isOff(byId("play")));
  }
  if (control.matches("[data-press]")) return pressByHand(control.id);
  if (!control.closest(".tabs")) setPlaying(false);
  const shown = enqueue(requestOf(control));
  if (control.closest(".inspector-head .tabs")) shown.then(() => byId("inspector").scrollIntoView({ block: "nearest" })); // on a phone
}

// A dialog is about the tree on view, so it waits for the presses before it, and Play stops.
async function showDialog(link) {
  const request = requestOf(link);
  setPlaying(false);
  await draining;
  openDialog(request().url);
}

function pressByHand(id) {
  if (id === "step" || id === "next-tree") pace = id;
  setPlaying(false);
  press(id);
}

const unanswered = new WeakSet();

function onSubmit(event) {
  if (!event.target.matches("[data-go]") || event.defaultPrevented) return;
  event.preventDefault();
  setPlaying(false);
  const [request, presser] = [requestOf(event.target, event.submitter), event.submitter];
  if (!presser || !isOnce(presser)) return enqueue(request);
  if (unanswered.has(presser)) return;
  unanswered.add(presser);
  enqueue(request).then(() => unanswered.delete(presser));
}

function onKey(event) {
  if (event.key === "Enter" && event.repeat && isOnce(event.target)) return event.preventDefault();
  const usesArrows = event.target.closest("input, select, textarea, dialog, [role=slider]");
  if (usesArrows || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  const id = { ArrowRight: event.shiftKey ? "redo" : "step", ArrowLeft: "back", ArrowDown: event.shiftKey && byId("next-tree")?.id }[event.key];
  if (!id) return;
  event.preventDefault();
  pressByHand(id);
}

if (workbench()) {
  document.body.addEventListener("click", onClick); // before page.js opens a dialog with the link as it was made
  document.addEventListener("submit", onSubmit);
  document.addEventListener("keydown", onKey);
  document.addEventListener("treestep:stopped", () => {
    halt();
    for (const ms of KEPT_MS) setTimeout(enqueue, ms, refresh);
  });
  addEventListener("popstate", () => {
    const url = location.pathname + location.search;
    halt();
    if (url !== here()) enqueue(() => ({ url, remember: false }));
  });
  addEventListener("pageshow", (event) => event.persisted && go());
  let resizing;
  new ResizeObserver(() => {
    clearTimeout(resizing);
    resizing = setTimeout(refit, RESIZE_MS);
  }).observe(workbench());
  refit();
  document.fonts.ready.then(refit);
}
