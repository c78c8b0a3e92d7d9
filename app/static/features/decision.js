// The Decision view: dragging a cut, copying LaTeX, and keeping in view what was asked for.

import { announce } from "../page.js";
import { slider } from "../slider.js";

const byId = (id) => document.getElementById(id);

let wanted = null; // the id of what the next reply should show

slider("thresholds", {
  form: "cut-form",
  move(chart, { x, y }) {
    const handle = chart.querySelector(".handle");
    handle.setAttribute("transform", `translate(${x} 0)`);
    handle.removeAttribute("visibility");
    handle.querySelector("circle").setAttribute("cy", y);
  },
  show(chart, [value, score], { x }) {
    const text = chart.querySelector(".handle text");
    text.textContent = `${value} → ${score}`;
    text.setAttribute("text-anchor", ["start", "middle", "end"][Math.floor((3 * x) / chart.viewBox.baseVal.width)]);
    chart.setAttribute("aria-valuetext", `${value}, scoring ${score}`);
    byId("cut").value = value;
  },
});

// The clipboard API needs HTTPS, which a classroom's server may lack. If this is refused too, the text stays selected.
function copy(field) {
  field.focus({ preventScroll: true });
  field.select();
  if (!document.execCommand("copy")) return field.scrollIntoView({ block: "nearest" });
  const link = byId("copy-latex");
  const label = link.textContent;
  field.remove();
  link.focus({ preventScroll: true });
  announce((link.textContent = "Copied"));
  setTimeout(() => (link.textContent = label), 1500);
}

document.addEventListener("click", ({ target }) => {
  if (target.id === "print") print();
  if (target.matches(".topics [aria-expanded=false]")) wanted = target.id === "topic-cut" ? "cutting" : "more";
  if (target.closest("[form=use], #show-candidates, #show-review")) wanted = "verdict";
});

// Safari has popovers only from version 17.
if (!("popover" in HTMLElement.prototype)) {
  document.addEventListener("click", ({ target }) => {
    const asked = target.closest(".term")?.getAttribute("popovertarget");
    for (const each of document.querySelectorAll(".definition")) {
      each.classList.toggle("open", each.id === asked && !each.classList.contains("open"));
    }
  });
}

document.addEventListener("submit", ({ target }) => target.id === "cut-form" && (wanted = "cutting"));

// A checkbox or a list would keep the arrow keys for itself.
document.addEventListener("change", ({ target }) => target.id === "fine" && byId("step")?.focus({ preventScroll: true }));

let shown = byId("verdict")?.textContent;

document.addEventListener("treestep:shown", () => {
  const pane = byId("tab-decision");
  if (!pane) return;
  const heading = byId("verdict")?.textContent;
  if (heading !== shown) pane.scrollTop = 0;
  shown = heading;
  byId(wanted)?.scrollIntoView({ block: "nearest" });
  wanted = null;
  if (byId("latex")) copy(byId("latex"));
  // Morphing keeps what was typed, but these fields show the URL's query.
  for (const input of pane.querySelectorAll("#cut, [type=number]")) {
    if (input !== document.activeElement || input.closest(".pager")) input.value = input.defaultValue;
  }
});
