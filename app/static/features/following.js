// A viewer's side of the classroom: the live view, voting, and news for those who explore on their own.

import { announce } from "../page.js";
import { listen } from "../stream.js";

const byId = (id) => document.getElementById(id);
const live = byId("live");
const RESIZE_MS = 200;

function morph(target, text) {
  return htmx.swap({ sourceElement: target, target, text, swap: "innerMorph" });
}

function showWithdrawn() {
  byId("dialog").close();
  const shown = document.querySelector("main");
  shown.after(byId("when-withdrawn").content);
  shown.hidden = true; // not removed, since the scripts still watch it
}

function showConnection(text, tone) {
  if (!byId("connection")) return; // a view of one step listens only for the end
  Object.assign(byId("connection"), { textContent: text, className: `badge push ${tone}` });
}

let isUp = false;

function showState() {
  if (!isUp) showConnection("Reconnecting", "warn");
  else if (byId("left-behind")) showConnection("Waiting", "warn");
  else showConnection("Live", "good");
}

// The scene is everyone's, so this browser's own vote is marked here.
function showVote() {
  const [question, choice] = live.dataset.vote.split(" ");
  const isCurrent = live.querySelector("[data-question]")?.dataset.question === question;
  for (const button of live.querySelectorAll("#ballot button")) button.ariaPressed = isCurrent && button.value === choice;
  if (!isCurrent) return;
  byId(`votes-for-${choice}`)?.classList.add("mine");
  if (byId("ballot")) byId("vote-status").textContent = `You voted for ${byId(`vote-${choice}`).textContent}. You can change it until the scores are revealed.`;
}

// One at a time, so that the last press counts.
let voting = Promise.resolve();

function vote(event) {
  if (event.target.id !== "ballot") return;
  event.preventDefault();
  const [url, values] = [event.target.action, Object.fromEntries(new FormData(event.target, event.submitter))];
  voting = voting.then(async () => {
    let sent;
    const source = document.body.appendChild(document.createElement("div"));
    source.addEventListener("htmx:config:request", ({ detail }) => (sent = detail.ctx));
    await htmx.ajax("POST", url, { source, values, swap: "none" });
    source.remove();
    if (sent.response?.status !== 204) return;
    live.dataset.vote = `${values.question} ${values.attribute}`;
    showVote();
  });
}

async function onScene(html) {
  const before = byId("headline").textContent + byId("live-step").textContent;
  await morph(byId("scene"), html);
  showVote();
  showState();
  const { name, target } = byId("progress-bar").dataset; // the class may have gone to another run
  [byId("run-name").textContent, byId("run-target").textContent, document.title] = [name, target, `${name} · Treestep`];
  const [headline, step] = [byId("headline").textContent, byId("live-step").textContent];
  if (headline + step === before) return;
  announce(`${step}. ${headline}`);
  byId("ballot")?.closest("section").scrollIntoView({ block: "start" });
}

// The server draws the tree for its frame. `ask` gets a function that puts the frame's size in an address.
function whenFrameIsSized(ask) {
  let timer;
  new ResizeObserver(([{ contentRect: { width, height } }]) => {
    const sized = (address) => {
      const url = new URL(address, location);
      url.searchParams.set("width", Math.floor(width));
      url.searchParams.set("height", Math.floor(height));
      return url.href;
    };
    clearTimeout(timer);
    if (width) timer = setTimeout(ask, timer ? RESIZE_MS : 0, sized);
  }).observe(byId("tree"));
}

if (live) {
  showVote();
  live.addEventListener("submit", vote);
  const on = {
    scene: onScene,
    connection: (now) => showState((isUp = now)),
    withdrawn() {
      showConnection("Ended", "");
      showWithdrawn();
    },
  };
  let stop = live.matches("[data-pinned]") ? listen(live.dataset.stream, on, "omit") : null;
  whenFrameIsSized((sized) => {
    if (live.matches("[data-pinned]")) return htmx.ajax("GET", sized(location.href), { target: "#live-tree", select: "#live-tree", swap: "outerMorph" });
    stop?.();
    stop = listen(sized(live.dataset.stream), on, "omit");
  });
}

// Someone who explores is left where they are, except for a vote, or while the run is presented.
if (byId("follow")) {
  const { href, dataset: { stream, run: id } } = byId("follow");
  const callBack = ({ question }) => question && !question.revealed && location.assign(href);
  const isWithClass = new URLSearchParams(location.search).has("explore"); // and not here by a link to a step
  let stopOther;
  const on = {
    run(update) {
      if (update.presenting) return location.reload();
      const hasMoved = Boolean(update.class_run);
      stopOther?.();
      stopOther = hasMoved && isWithClass ? listen(stream.replace(id, update.class_run), { run: callBack }, "omit") : null;
      if (!hasMoved) callBack(update);
      const hidden = !hasMoved && String(update.run.revision) === byId("workbench").dataset.revision;
      Object.assign(byId("moved-on"), { hidden, textContent: hasMoved ? "now at another run" : `now at step ${update.run.step}` });
    },
    withdrawn: showWithdrawn,
  };
  listen(stream, on, "omit");
}
