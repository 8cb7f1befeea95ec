// Values as colours, with the palettes of the plots.
import { element } from "../elements.js";
import { clamp } from "../units.js";
import { numberText } from "./scale.js";

export const heatPalette = [[255, 243, 176], [242, 177, 52], [217, 84, 30]];
export const frontPalette = [[68, 1, 84], [33, 145, 140], [229, 197, 27]];

export function colourAt(palette, share) {
  const along = clamp(share, 0, 1) * (palette.length - 1);
  const step = Math.min(Math.floor(along), palette.length - 2);
  return `rgb(${palette[step].map((from, i) => Math.round(from + (palette[step + 1][i] - from) * (along - step)))})`;
}

// The entry of a legend that says what the colours mean.
export function rampEntry(label, palette, scale) {
  const ramp = element("i", "ramp");
  ramp.style.background = `linear-gradient(to right, ${palette.map(colour => `rgb(${colour})`)})`;
  return element("span", "", `${label}${scale.isLogarithmic ? ", logarithmic" : ""}: ${numberText(scale.least)}`, ramp,
    numberText(scale.most));
}
