// A stage that opens a topic of the decision pane scrolls the pane to it. The page itself stays where it is.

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
  pane.scrollTop = Math.min(box.bottom - within.bottom, box.top - within.top - within.height / 3);
}

document.addEventListener("treestep:shown", showTopic);
document.fonts.ready.then(showTopic);
