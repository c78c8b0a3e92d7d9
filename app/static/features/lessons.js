// A stage that opens a topic of the decision pane scrolls the pane to it. The page itself stays where it is.

const MARGIN = 16;

let shown;

function showTopic() {
  const stage = document.getElementById("lesson-title")?.textContent;
  if (stage === shown) return;
  shown = stage;
  const [pane, topic] = ["tab-decision", "topic"].map((id) => document.getElementById(id));
  if (!stage || !pane) return;
  pane.scrollTop = 0;
  if (!topic) return;
  const [within, box] = [pane, topic].map((part) => part.getBoundingClientRect());
  // All of it if it fits, clear of the tried split's bar, which sticks to the pane's foot. Or else its beginning.
  const foot = document.getElementById("trial")?.offsetHeight ?? 0;
  pane.scrollTop = Math.min(box.bottom - within.bottom + foot + MARGIN, box.top - within.top);
}

document.addEventListener("treestep:shown", showTopic);
document.fonts.ready.then(showTopic);
