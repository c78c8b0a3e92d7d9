// Keeps a study's choices in the URL, so that a reload or a link shows the same.

document.getElementById("study")?.addEventListener("submit", ({ target, submitter }) => {
  const fields = [...new FormData(target, submitter)].filter(([name, value]) => value && name !== "_now");
  history.replaceState(null, "", `?${new URLSearchParams(fields)}`);
});
