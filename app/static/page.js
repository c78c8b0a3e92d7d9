// What every page has: progress with Stop, refusals, dialogs and menus.

const byId = (id) => document.getElementById(id);
const dialog = byId("dialog");
const progress = byId("progress");
const running = new Set();

export function announce(text) {
  byId("announcer").textContent = text;
}

export function dismissProblems() {
  for (const slot of document.querySelectorAll("#notice, .problem-slot")) slot.replaceChildren();
}

function complain(text) {
  const message = Object.assign(document.createElement("p"), { className: "problem", role: "alert", textContent: text });
  document.querySelector("dialog[open] .problem-slot, #notice").replaceChildren(message);
}

// A slow reply comes as JSON lines: progress, and at last the reply itself.
async function fetchWatching(url, request) {
  const response = await fetch(url, request);
  if (!response.headers.get("content-type")?.startsWith("application/x-ndjson")) return response;
  running.add(request);
  try {
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
      const lines = (rest + chunk.value).split("\n");
      rest = lines.pop();
      for (const line of lines.map((text) => JSON.parse(text))) {
        if ("body" in line) return new Response(line.body, line);
        showProgress(line);
      }
    }
    throw new Error("The reply broke off");
  } finally {
    running.delete(request);
    if (!running.size) progress.hidden = true;
  }
}

function showProgress({ doing, share }) {
  const [text, bar] = progress.children;
  const home = dialog.open ? dialog : document.body; // all that is outside an open dialog is inert
  if (progress.parentNode !== home) home.append(progress);
  text.textContent = doing;
  if (share === null) bar.removeAttribute("value");
  else bar.value = share;
  progress.hidden = false;
}

progress.querySelector("button").addEventListener("click", () => {
  document.dispatchEvent(new Event("treestep:stopped"));
  for (const request of running) request.abort();
  announce("Stopped.");
});

// Leaving hangs up, which stops the work.
addEventListener("beforeunload", (event) => [...running].some(({ method }) => method !== "GET") && event.preventDefault());

document.addEventListener("htmx:before:request", ({ detail: { ctx } }) => {
  ctx.fetch = fetchWatching;
  if (ctx.request.method !== "GET") dismissProblems();
});

document.addEventListener("htmx:error", () => complain("The server did not answer. Check the connection, and try again."));

// A morph leaves alone whatever the user has touched. These controls must show what the server says.
export function mirror(root, except = ":not(*)") {
  for (const control of root.querySelectorAll(`:is([data-auto], [data-mirror]) :is(option, input):not(${except})`)) {
    if (control.matches("option")) control.selected = control.defaultSelected;
    else if (control.type === "range") control.value = control.defaultValue;
    else control.checked = control.defaultChecked;
  }
}

document.addEventListener("htmx:after:swap", ({ target, detail: { ctx } }) => {
  if (target.matches?.("[data-lazy], [data-mirror]") && ctx.response.status === 200) mirror(target);
});

export const isPlainClick = (event) => !(event.button || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);

export async function openDialog(url) {
  dismissProblems();
  await htmx.ajax("GET", url, { target: dialog, swap: "innerHTML" });
  if (dialog.querySelector(".dialog") && !dialog.open) dialog.showModal();
}

dialog.addEventListener("close", () => dialog.open || dialog.replaceChildren());

document.addEventListener("click", (event) => {
  event.target.closest("[data-dismiss]")?.closest(".problem").remove();
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(event.target)) menu.open = false;
    else if (event.target.closest(".menu-items a, .menu-items button")) closeMenu(menu);
  }
  const link = event.target.closest("a[data-dialog]");
  if (link && !event.defaultPrevented && isPlainClick(event)) {
    event.preventDefault();
    openDialog(link.href);
  }
});

function closeMenu(menu) {
  menu.open = false;
  menu.querySelector("summary").focus();
}

document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  document.querySelectorAll(".menu[open]").forEach(closeMenu);
  byId("notice").replaceChildren();
});

document.addEventListener("change", ({ target }) => {
  if (target.form?.matches("[data-auto]")) target.form.requestSubmit();
});
