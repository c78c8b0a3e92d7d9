// Files going up, with progress, and coming down. A refusal leaves the form as it is, file included, to be mended.

import { announce, isPlainClick } from "../page.js";

function complain(near, content) {
  const slot = near.querySelector(".problem-slot") ?? document.querySelector("dialog[open] .problem-slot, main .problem-slot");
  slot.replaceChildren(content);
  slot.scrollIntoView({ block: "nearest" });
}

async function refusal(request) {
  const text = (await request.response?.text()) ?? "";
  const isJson = request.getResponseHeader("content-type")?.includes("json");
  const shown = !isJson && new DOMParser().parseFromString(text, "text/html").querySelector(".problem");
  const detail = isJson ? JSON.parse(text).detail : "The server did not answer. Check the connection, and try again.";
  return shown || Object.assign(document.createElement("p"), { className: "problem", role: "alert", textContent: detail });
}

function save(request, near) {
  const name = decodeURIComponent(request.getResponseHeader("content-disposition").split("''")[1]);
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(request.response), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  announce(`Downloaded ${name}.`);
  const unscored = Number(request.getResponseHeader("treestep-unscored-rows"));
  const textContent = `${unscored.toLocaleString("en")} ${unscored > 1 ? "rows have" : "row has"} no prediction. The file’s note column says why.`;
  if (unscored) complain(near, Object.assign(document.createElement("p"), { className: "note warn", role: "status", textContent }));
}

// Only XMLHttpRequest tells how much has been sent. Resolves to whether the server refused.
function transfer(element, url, body, prepare = () => {}) {
  const request = Object.assign(new XMLHttpRequest(), { responseType: "blob" });
  for (const slot of document.querySelectorAll(".problem-slot")) slot.replaceChildren();
  element.ariaBusy = "true";
  request.open(body ? "POST" : "GET", url);
  request.setRequestHeader("HX-Request", "true");
  prepare(request);
  request.send(body);
  return new Promise((resolve) => {
    request.onabort = () => resolve(false);
    request.onload = request.onerror = async () => {
      const next = request.getResponseHeader("hx-redirect");
      if (next) location.assign(next);
      else if (request.status === 200) save(request, element);
      else complain(element, await refusal(request));
      resolve(request.status === 422);
    };
  }).finally(() => (element.ariaBusy = null));
}

// What was typed under "How to read it" for one table must not be applied to the next.
const lastSent = new WeakMap();

function forgetOptionsOfAnother(form) {
  const file = form.elements.file.files[0];
  const table = file ? [file.name, file.size, file.lastModified].join() : "pasted";
  if ((lastSent.get(form) ?? table) !== table) forgetOptions(form);
  lastSent.set(form, table);
}

function forgetOptions(form) {
  for (const field of form.querySelectorAll("details [name]")) field.value = "";
}

async function upload(form) {
  forgetOptionsOfAnother(form);
  const sending = form.querySelector(".sending");
  const [status, bar, stop] = sending.children;
  const input = form.elements.file;
  const name = input.files[0]?.name ?? "the table";
  sending.hidden = false;
  status.textContent = `Sending ${name}`;
  bar.value = 0;
  const refused = await transfer(form, form.action, new FormData(form), (request) => {
    stop.onclick = () => request.abort();
    request.upload.onprogress = ({ loaded, total }) => (bar.value = loaded / total);
    request.upload.onload = () => {
      status.textContent = form.dataset.upload;
      bar.removeAttribute("value");
    };
  });
  sending.hidden = true;
  const options = form.querySelector("details");
  if (refused && options) {
    options.open = true;
    options.querySelector("button").textContent = `Read ${name} this way`;
  } else {
    input.value = "";
    forgetOptions(form);
    lastSent.delete(form);
    if (options) options.querySelector("button").textContent = "Read it this way";
  }
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches("[data-upload]")) return;
  event.preventDefault();
  if (event.submitter?.id === "use-pasted") form.elements.file.value = "";
  if (!form.ariaBusy) upload(form);
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-upload] [type=file]") && target.files.length) target.form.requestSubmit();
});

document.addEventListener("click", (event) => {
  if (event.target.matches("[data-upload] [type=file]")) event.target.value = ""; // so that the same file, mended, counts as a change
  const link = event.target.closest("a[data-download]");
  if (!link || !isPlainClick(event)) return;
  event.preventDefault();
  if (!link.ariaBusy) transfer(link, link.href);
});

const intake = document.querySelector("form[data-drop]");

function take(files) {
  intake.elements.file.files = files;
  intake.scrollIntoView({ block: "center" });
  intake.requestSubmit();
}

if (intake) {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  document.addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    intake.classList.add("dragging");
  });
  document.addEventListener("dragleave", (event) => event.relatedTarget || intake.classList.remove("dragging"));
  document.addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    intake.classList.remove("dragging");
    take(event.dataTransfer.files);
  });
  // A spreadsheet copies a picture of the cells along with their text, so text comes first.
  document.addEventListener("paste", ({ target, clipboardData }) => {
    if (target.closest?.("input, textarea")) return;
    if (clipboardData.getData("text/plain")) intake.elements.text.focus();
    else if (clipboardData.files.length) take(clipboardData.files);
  });
}
