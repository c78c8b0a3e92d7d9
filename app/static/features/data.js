// The preview's changes, the order of labels, and the table editor.

import { announce, openDialog } from "../page.js";

const byId = (id) => document.getElementById(id);
const preview = () => byId("preview");
const isEdited = (field) => (field.type === "checkbox" ? field.checked : field.value !== field.defaultValue);
let lastEdited;

// A change makes a new data set, which takes the old one's place in the history too.
document.addEventListener("htmx:after:swap", () => {
  const url = preview()?.dataset.url;
  if (!url || url === location.pathname) return;
  history.replaceState(null, "", url);
  announce("The table was read again.");
  const asked = preview().querySelector("[data-open]");
  if (asked) openDialog(asked.href);
});

document.addEventListener("htmx:finally:request", ({ detail: { ctx } }) => {
  const form = ctx.sourceElement;
  if (!form?.matches?.("[data-rereads]")) return;
  if (ctx.response?.status === 200) {
    byId("dialog").close();
    byId(form.dataset.opener)?.focus(); // the link that opened the dialog has been replaced
  } else if (form.matches("[data-auto]")) form.reset(); // the choice was refused
});

const renumber = (list) => list.querySelectorAll("[name=rank]").forEach((field, place) => (field.value = place + 1));

function move(button) {
  const item = button.closest("li");
  const list = item.parentNode;
  if (button.dataset.move < 0) item.previousElementSibling?.before(item);
  else item.nextElementSibling?.after(item);
  button.focus();
  renumber(list);
  announce(`Now at place ${item.querySelector("[name=rank]").value}.`);
}

function reverse(list) {
  list.append(...[...list.children].reverse());
  renumber(list);
  announce("The order was reversed.");
}

function addRow(form) {
  const last = form.querySelector("tbody").lastElementChild;
  if ([...last.querySelectorAll("input")].some((field) => field.value)) {
    last.after(last.cloneNode(true));
    for (const field of last.nextElementSibling.querySelectorAll("input")) {
      field.value = "";
      field.classList.remove("changed");
    }
  }
  form.querySelector("tbody").lastElementChild.querySelector("input").focus();
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-move], [data-reverse], [data-add-row]");
  if (button?.matches("[data-move]")) move(button);
  else if (button?.matches("[data-reverse]")) reverse(button.form.querySelector(".ranking"));
  else if (button) addRow(button.form);
});

document.addEventListener("input", ({ target }) => {
  if (!target.matches(".editor input")) return;
  target.classList.toggle("changed", isEdited(target));
  lastEdited = target;
});

document.addEventListener("keydown", (event) => {
  const cell = event.target.closest?.(".editor td");
  const row = { ArrowUp: "previousElementSibling", ArrowDown: "nextElementSibling" }[event.key];
  if (!cell || !row) return;
  event.preventDefault();
  cell.parentNode[row]?.cells[cell.cellIndex].querySelector("input")?.focus();
});

// Edits are never lost unasked.

const hasEdits = () => [...document.querySelectorAll("#cell-editor:not([data-saved]) input")].some(isEdited);

// A browser lets only some ways of closing a dialog be cancelled. After any other, it is opened again.
function askBeforeClosing(event) {
  const dialog = byId("dialog");
  if (event.target !== dialog || !hasEdits()) return;
  event.preventDefault();
  if (!dialog.open) dialog.showModal();
  byId("discarding").hidden = false;
  byId("keep-editing").focus();
}

for (const type of ["cancel", "close"]) document.addEventListener(type, askBeforeClosing, { capture: true });
addEventListener("beforeunload", (event) => hasEdits() && event.preventDefault());

document.addEventListener("htmx:after:request", ({ detail: { ctx } }) => {
  if (ctx.sourceElement?.id === "cell-editor" && ctx.response.status === 200) ctx.sourceElement.dataset.saved = "";
});

document.addEventListener("click", ({ target }) => {
  if (target.id === "keep-editing") {
    byId("discarding").hidden = true;
    lastEdited?.focus();
  } else if (target.id === "discard-edits") {
    target.form.reset();
    byId("dialog").close();
  }
});
