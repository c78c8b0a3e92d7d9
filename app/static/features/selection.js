// Picking a row, a point or a region, letting go of it, and keeping what is lit in view. Every pick follows a link.

const REACH = { mouse: 6, touch: 10 }; // pixels from a point that still pick it

const byId = (id) => document.getElementById(id);

// The nearest point to the pointer. Points are the inner corners of lines, and their rows are listed in that order.
function pointAt(event) {
  const group = event.target.closest?.("#regions") && byId("region-points");
  if (!group) return null;
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(group.getScreenCTM().inverse());
  const corners = [...group.querySelectorAll("polyline")].flatMap((line) => line.getAttribute("points").split(" ").slice(2, -2));
  let [nearest, least] = [null, REACH[pointerType] ?? REACH.touch];
  for (let at = 0; at < corners.length; at += 2) {
    const distance = Math.hypot(corners[at] - x, corners[at + 1] - y);
    if (distance <= least) [nearest, least] = [at, distance]; // of equals, the one on top
  }
  return nearest === null ? null : { x: corners[nearest], y: corners[nearest + 1], row: group.dataset.rows.split(" ")[nearest / 2] };
}

let pointerType; // Safari's click does not say

function onPointer(event) {
  pointerType = event.pointerType;
  const [ring, point] = [byId("region-pointer"), pointerType === "mouse" && pointAt(event)];
  if (!ring || !(point || ring.hasAttribute("r"))) return;
  for (const [name, value] of Object.entries({ cx: point?.x, cy: point?.y, r: REACH.mouse + 1 })) {
    if (point) ring.setAttribute(name, value);
    else ring.removeAttribute(name);
  }
}

function onClick(event) {
  const point = event.detail && pointAt(event); // a key's click has no place
  if (point) {
    event.preventDefault(); // and so not the region under it
    const link = byId("point-link");
    link.href = link.dataset.link + point.row;
    link.click();
  } else if (!event.target.closest("a") && getSelection().isCollapsed) {
    event.target.closest("[data-list] :is(tbody tr, li)")?.querySelector("a")?.click();
  }
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape" && !document.querySelector("dialog[open], .menu[open]") && !event.target.matches("input, select")) {
    (document.querySelector("[data-let-go].row-chip") ?? document.querySelector("[data-let-go]"))?.click();
  }
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const links = [...(by && event.target.closest("[data-list]")?.querySelectorAll("a:not(thead a)") || [])];
  if (!links.includes(event.target)) return;
  event.preventDefault();
  links[links.indexOf(event.target) + by]?.focus();
}

// A list scrolls only when its page or the selection has changed, and never if something lit can be seen.
const shown = new WeakMap();

function showLit() {
  for (const list of document.querySelectorAll("[data-list][data-page]")) {
    const before = shown.get(list);
    if (before?.list === list.dataset.list) continue;
    shown.set(list, { ...list.dataset });
    const lit = [...list.querySelectorAll(".chosen:not(tfoot *)")].map((item) => item.getBoundingClientRect());
    if (!lit.length) {
      if (before && before.page !== list.dataset.page) list.scrollTop = 0;
      continue;
    }
    const box = list.getBoundingClientRect();
    const top = box.top + (list.querySelector("thead")?.offsetHeight ?? 0);
    const isPointedAt = list.matches(":focus-within") || list.querySelector(".chosen:hover");
    const seen = (item) => (isPointedAt ? item.bottom > top && item.top < box.bottom : item.top >= top - 1 && item.bottom <= box.bottom + 1);
    if (!lit.some(seen)) list.scrollTop += lit[0].top - top - Math.max(box.bottom - top - lit[0].height, 0) / 3;
  }
}

if (byId("workbench")) {
  document.addEventListener("pointerdown", onPointer, true);
  document.addEventListener("pointermove", onPointer);
  document.addEventListener("click", onClick, true); // before the link under a point is followed
  document.addEventListener("keydown", onKey, true); // before Escape has closed a menu
  document.addEventListener("htmx:after:swap", showLit);
  document.addEventListener("treestep:shown", showLit);
  showLit();
}
