// Saves a student's answers as they are typed.
//
// One draft is on its way at a time, and is sent again until it is acknowledged. Each has the next version, so the
// server can tell a late one, or one from a tab that has fallen behind.

const QUIET = 600; // ms after the last key
const RETRY = 3000;
const PATIENCE = 15000;

function keepSaved(form) {
  const state = document.getElementById("save-state");
  const typed = () => JSON.stringify(Object.fromEntries(new FormData(form)));
  let version = Number(form.dataset.version);
  let saved = "unsaved" in form.dataset ? null : typed(); // null if the page came with answers that were refused
  let sending = null;
  let refused = false;
  let leadsTo = null;
  let timer;

  function show(text, tone = "muted") {
    state.className = tone;
    if (state.textContent !== text) state.textContent = text;
  }

  const put = (answers, number) =>
    fetch(form.dataset.draft, {
      method: "PUT",
      headers: { "content-type": "application/json" },
      body: `{"answers":${answers},"version":${number}}`,
      keepalive: true,
      signal: AbortSignal.timeout(PATIENCE),
    });

  // The server's refusal, if it makes one.
  async function deliver(answers, number) {
    for (;;) {
      const reply = await put(answers, number).catch(() => null);
      if (reply?.status === 204) return null;
      const problem = await reply?.json().catch(() => null);
      if (problem?.status < 500 && problem.status !== 429) return problem;
      leadsTo = null;
      show("Not saved yet: no connection. Keep this page open, and it will keep trying.", "bad");
      await new Promise((resolve) => {
        setTimeout(resolve, RETRY);
        addEventListener("online", resolve, { once: true });
      });
    }
  }

  async function save() {
    clearTimeout(timer);
    if (sending || refused) return;
    while (typed() !== saved) {
      sending = typed();
      const problem = await deliver(sending, ++version);
      if (!problem) saved = sending;
      sending = null;
      if (problem) {
        refused = true;
        return show(`Not saved. ${problem.detail}`, "bad");
      }
    }
    show("Saved", "good");
    if (leadsTo) location.assign(leadsTo);
    leadsTo = null;
  }

  form.addEventListener("input", () => {
    if (refused || sending) return;
    show("Saving…");
    clearTimeout(timer);
    timer = setTimeout(save, QUIET);
  });

  // After a refusal the form is posted as it is, and the page that comes back says what can be done.
  form.addEventListener("submit", (event) => {
    if (refused) return;
    event.preventDefault();
    leadsTo = event.submitter?.dataset.leadsTo;
    save();
  });

  // A phone may never wake this page again.
  document.addEventListener("visibilitychange", () => document.hidden && saved !== null && typed() !== saved && save());

  addEventListener("beforeunload", (event) => !refused && typed() !== saved && event.preventDefault());
}

const form = document.querySelector("form[data-draft]");
if (form) keepSaved(form);
