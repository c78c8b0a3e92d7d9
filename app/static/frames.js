// The server draws each picture at the size of its frame. This measures the frames, and says when one is drawn wrongly.

const sizes = new Map(); // also of frames that are out of view, for when they come back
const askedFor = new WeakMap();

function measured(root, except = ":not(*)") {
  const magnified = Math.max(parseFloat(getComputedStyle(document.documentElement).fontSize) / 16, 1);
  const frames = [...root.querySelectorAll(`[data-frame]:not(${except})`)].filter((frame) => frame.clientWidth);
  for (const frame of frames) {
    const { width, height } = frame.getBoundingClientRect();
    sizes.set(frame.dataset.frame, `${Math.floor(width / magnified)}x${Math.floor(height / magnified)}`);
  }
  return frames;
}

/** Before each request for the pictures under `root`, since all windows share the cookie. */
export function tellSizes(root, except) {
  for (const frame of measured(root, except)) askedFor.set(frame, sizes.get(frame.dataset.frame));
  document.cookie = `treestep_frames=${[...sizes].map((pair) => pair.join(":")).join(".")}; path=/; samesite=lax`;
}

/** Whether asking again would give a picture under `root` that fits better. */
export function hasMisfit(root, except) {
  return measured(root, except).some((frame) => ![frame.dataset.size, askedFor.get(frame)].includes(sizes.get(frame.dataset.frame)));
}
