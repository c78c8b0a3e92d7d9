// Shows times as the viewer's own clock has them.

function showLocalTimes() {
  let format;
  for (const time of document.querySelectorAll("time[data-local]")) {
    format ??= new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "short" });
    time.textContent = format.format(new Date(time.dateTime));
  }
}

if (document.querySelector(".library, time[data-local]")) {
  showLocalTimes();
  document.addEventListener("htmx:after:swap", showLocalTimes);
}
