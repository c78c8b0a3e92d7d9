// Practise: sorting the node's rows, and keeping the answers in the address so that a reload loses none.

const order = new Intl.Collator("en", { numeric: true });

function compare(one, other) {
  const difference = Number(one) - Number(other);
  return Number.isNaN(difference) ? order.compare(one, other) : difference;
}

document.addEventListener("click", ({ target }) => {
  const heading = target.closest("[data-sortable] th button")?.parentNode;
  if (!heading) return;
  const body = heading.closest("table").tBodies[0];
  const cell = (row) => row.cells[heading.cellIndex].textContent.trim();
  body.append(...[...body.rows].sort((one, other) => compare(cell(one), cell(other))));
  for (const other of heading.parentNode.cells) other.ariaSort = other === heading ? "ascending" : null;
});

document.addEventListener(
  "submit",
  ({ target, submitter }) => {
    if (target.id !== "answers") return;
    const answers = [...new FormData(target, submitter)].filter(([, value]) => value);
    history.replaceState(null, "", `?${new URLSearchParams(answers)}`);
  },
  { capture: true },
);

// A mark is about the answer that was checked, not the one being typed.
document.addEventListener("input", ({ target }) => {
  const answer = target.closest("#answers .answer");
  if (!answer) return;
  const reply = answer.querySelector(".reply");
  for (const part of [answer, reply]) part.classList.remove("right", "wrong");
  reply.textContent = "";
  target.ariaInvalid = "false";
});
