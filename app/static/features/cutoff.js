// The ROC view: the figures follow the cut-off while it is dragged.

import { slider } from "../slider.js";

const field = () => document.getElementById("cutoff");

// Morphing keeps what was typed, but the field shows the cut-off that the figures are of. The slider's turn comes after.
let shown = field()?.defaultValue;

document.addEventListener("htmx:after:swap", () => {
  if (field() && field().defaultValue !== shown) field().value = shown = field().defaultValue;
});

slider("cutoffs", {
  form: "cutoff-form",
  move: (chart, { x, y }) => chart.querySelector(".handle").setAttribute("transform", `translate(${x} ${y})`),
  show(chart, texts) {
    for (const slot of document.querySelectorAll("[data-figure]")) slot.textContent = texts[slot.dataset.figure];
    chart.setAttribute("aria-valuetext", texts.said);
    field().value = texts.cutoff;
  },
});
