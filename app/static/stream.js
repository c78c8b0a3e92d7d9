// Server-sent events that keep coming. EventSource gives up for good on a proxy's 502, hides the status of a
// withdrawn run, and never notices a connection that has silently died, so this reads the stream itself.

const SILENT_MS = 40_000; // the server pings every 15 s
const LONGEST_WAIT_MS = 5000;

/** Calls `on[event](data)`, and `on.connection(isUp)`. Ends after `withdrawn`. Returns a function that stops it. */
export function listen(url, on, credentials = "same-origin") {
  let connection, timer, failures = 0;

  function retryIn(ms) {
    clearTimeout(timer);
    timer = setTimeout(connect, ms);
  }

  function hangUp() {
    clearTimeout(timer);
    connection?.abort();
  }

  function stop() {
    hangUp();
    document.removeEventListener("visibilitychange", connect);
    removeEventListener("online", connect);
  }

  function receive(name, data) {
    if (name === "withdrawn") stop();
    on[name]?.(data);
  }

  // A hidden tab lets go, since a browser opens only six connections to a server.
  async function connect() {
    hangUp();
    if (document.hidden) return;
    const { signal } = (connection = new AbortController());
    try {
      retryIn(SILENT_MS);
      const response = await fetch(url, { signal, credentials, headers: { accept: "text/event-stream" } });
      if (response.status === 404) return receive("withdrawn");
      if (response.ok) await read(response.body.pipeThrough(new TextDecoderStream()).getReader());
    } catch (error) {
      if (!signal.aborted && !(error instanceof TypeError)) reportError(error); // a TypeError is the network's
    }
    if (signal.aborted) return;
    on.connection?.(false);
    retryIn(Math.min(500 * 2 ** failures++, LONGEST_WAIT_MS) * (0.5 + Math.random())); // a class must not return as one
  }

  async function read(reader) {
    failures = 0;
    on.connection?.(true);
    for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
      retryIn(SILENT_MS);
      const messages = (rest + chunk.value).split("\n\n");
      rest = messages.pop();
      for (const message of messages) {
        const [, name, data] = message.match(/^event: (\w+)\ndata: (.*)$/s) ?? [];
        if (name) receive(name, JSON.parse(data));
      }
    }
  }

  document.addEventListener("visibilitychange", connect);
  addEventListener("online", connect);
  connect();
  return stop;
}
