// Keeps a study's choices in the URL, so that a reload or a link shows the same.

document.getElementById("study")?.addEventListener("submit", ({ target, submitter }) => {
  const latest = new Map(new FormData(target, submitter)); // a step's button overrules the step that the page opened at
  const fields = [...latest].filter(([name, value]) => value && name !== "_now");
  history.replaceState(null, "", `?${new URLSearchParams(fields)}`);
});
