// A chart whose handle is moved from stop to stop, by pointer, finger or keys. The stops are its polyline's points.

const KEY_MS = 250; // arrow keys send the form once they pause
const MOVES = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -10, PageUp: 10, Home: -1e9, End: 1e9 };

const pointsOf = (chart) => [...chart.querySelector("polyline").points];

/**
 * `move(chart, point)` puts the handle at a stop, and `show(chart, labels, point)` says what the server has for it at
 * the chart's `data-stops`. Where the handle comes to rest, the `form` is sent. Height counts only with `data-upright`.
 */
export function slider(id, { form, move, show }) {
  let dragged = null;
  let unsent = null; // the stop that the server has not heard of
  let timer;
  let stops = {};

  // They are fetched only when someone reaches for the chart.
  function labelsOf(chart) {
    const key = chart.dataset.stops + chart.querySelector("polyline").getAttribute("points");
    if (stops.key !== key) {
      const labels = fetch(chart.dataset.stops).then((reply) => (reply.ok ? reply.json() : Promise.reject()));
      stops = { key, labels: labels.catch(() => ((stops = {}), [])) };
    }
    return stops.labels;
  }

  async function moveTo(chart, index) {
    const point = pointsOf(chart)[index];
    if (!point) return;
    move(chart, point);
    chart.setAttribute("aria-valuenow", (unsent = index));
    const labels = (await labelsOf(chart))[index];
    if (labels && chart.isConnected) show(chart, labels, point);
  }

  function follow(chart, { clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(chart.getScreenCTM().inverse());
    const distances = pointsOf(chart).map((point) => Math.hypot(point.x - x, "upright" in chart.dataset ? point.y - y : 0));
    return moveTo(chart, distances.indexOf(Math.min(...distances)));
  }

  function send() {
    unsent = null;
    document.getElementById(form)?.requestSubmit();
  }

  document.addEventListener("pointerover", ({ target }) => target.id === id && labelsOf(target));

  document.addEventListener("pointerdown", (event) => {
    dragged = event.button ? null : event.target.closest(`#${id}`);
    if (!dragged) return;
    dragged.setPointerCapture(event.pointerId);
    if (event.pointerType !== "touch") follow(dragged, event); // a finger may only be scrolling
  });

  document.addEventListener("pointermove", (event) => dragged && follow(dragged, event));
  document.addEventListener("pointercancel", () => (dragged = unsent = null));

  document.addEventListener("pointerup", (event) => {
    if (!dragged) return;
    follow(dragged, event).then(send);
    dragged.blur(); // so that the arrow keys step again
    dragged = null;
  });

  document.addEventListener("keydown", (event) => {
    const chart = event.target.closest?.(`#${id}`);
    if (!chart || !(event.key in MOVES)) return;
    event.preventDefault();
    const [now, last] = ["aria-valuenow", "aria-valuemax"].map((name) => Number(chart.getAttribute(name)));
    moveTo(chart, Math.min(Math.max(now + MOVES[event.key], 0), last)).then(() => {
      clearTimeout(timer);
      timer = setTimeout(send, KEY_MS);
    });
  });

  // The reply to an earlier move must not take the handle back.
  document.addEventListener("htmx:after:swap", () => {
    const chart = document.getElementById(id);
    if (chart && unsent !== null) moveTo(chart, unsent);
  });
}
