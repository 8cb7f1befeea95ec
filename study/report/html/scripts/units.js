// Numbers as people read them.

export const ratio = (part, whole) => (whole > 0 ? part / whole : 0);
export const clamp = (value, least, most) => Math.min(most, Math.max(least, value));
export const percent = share => `${(100 * share).toFixed(1).replace(/^-(0\.0)$/, "$1")}%`;
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// `units` rise by thousands from `least`.
function quantity(value, least, units, digits) {
  const step = value > 0 ? clamp(Math.floor(Math.log10(value / least) / 3 + 1e-9), 0, units.length - 1) : 0;
  return value ? `${Number((value / least / 1000 ** step).toPrecision(digits))} ${units[step]}` : "0";
}

export const timeText = (seconds, digits = 4) => quantity(seconds, 1e-9, ["ns", "us", "ms", "s"], digits);
export const sizeText = bytes => quantity(bytes, 1, ["B", "kB", "MB", "GB", "TB", "PB"], 4);
