// The player's buttons, slider and keys. Not a module, which a local file could not load.

const byId = (id) => document.getElementById(id);
const [slider, back, forward] = ["slider", "back", "step"].map(byId);
const radios = [...document.getElementsByName("step")];
const { address, check } = byId("steps").dataset; // of an embed, which holds only the steps near its first
const KEYS = { ArrowLeft: -1, ArrowRight: 1, PageUp: -1, PageDown: 1 };
const PATIENCE_MS = 1500;

// The slider's stops are all of an embed's steps, but only those that a file holds.
const radioAt = (stop) => (address ? byId(`at-${stop}`) : radios[stop]);
let shown, wanted, isChecking;

function show(radio) {
  radio.checked = true;
  slider.value = shown = wanted = address ? Number(radio.value) : radios.indexOf(radio);
  slider.setAttribute("aria-valuetext", radio.getAttribute("aria-label"));
  back.setAttribute("aria-disabled", shown === 0);
  forward.setAttribute("aria-disabled", shown === Number(slider.max));
}

// Why an embed may not move now, as during a vote. Without a server, the steps that it holds still work.
async function refusal() {
  const isHeld = radioAt(wanted);
  try {
    const options = { credentials: "omit", signal: isHeld && AbortSignal.timeout(PATIENCE_MS) };
    const reply = await fetch(isHeld ? check : `${check}?step=${wanted}`, options);
    if (reply.status < 500) return await reply.text();
  } catch {}
  return isHeld ? "" : "The server did not answer. Check the connection, and try again.";
}

async function go(stop) {
  wanted = Math.min(Math.max(stop, 0), slider.max);
  if (isChecking || wanted === shown) return;
  if (check) {
    isChecking = true;
    const why = (byId("refusal").textContent = await refusal());
    isChecking = false;
    if (why) return show(radioAt(shown));
  }
  const radio = radioAt(wanted);
  if (!radio) return location.replace(address + wanted); // which adds nothing to the course page's history
  show(radio);
  byId("announcer").textContent = [...radio.nextElementSibling.querySelectorAll(".step-score, h2")].map((part) => part.textContent).join(". ");
}

back.addEventListener("click", () => go(wanted - 1));
forward.addEventListener("click", () => go(wanted + 1));
slider.addEventListener("input", () => radioAt(slider.value) && go(slider.valueAsNumber));
slider.addEventListener("change", () => go(slider.valueAsNumber));

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const scrolls = key.startsWith("Page") ? target.closest(".step-working") : target.matches(".scroll") && target.scrollWidth > target.clientWidth;
  if (!KEYS[key] || scrolls || event.ctrlKey || event.metaKey || event.altKey || event.shiftKey) return;
  event.preventDefault();
  go(wanted + KEYS[key]);
});

for (const replaced of [...radios, ...document.querySelectorAll(".step > .drive")]) replaced.hidden = true;
byId("drive").hidden = false;
show(radios.find((radio) => radio.checked));
