// Making text smaller until it fits. Names, codes and classes are the user's own, so no size suits them all.

const LEAST_PX = 11;

/** Starts from the style sheet's size each time, and stops at the least even if it still does not fit. */
export function shrinkUntil(element, fits) {
  element.style.fontSize = "";
  let size = parseFloat(getComputedStyle(element).fontSize);
  while (!fits() && size > LEAST_PX) element.style.fontSize = `${(size = Math.max(0.93 * size, LEAST_PX))}px`;
}

/** A word is broken only if it is too long even at the least size. */
export function keepWordsWhole(element) {
  element.style.overflowWrap = "normal";
  shrinkUntil(element, () => element.scrollWidth <= element.clientWidth);
  element.style.overflowWrap = "";
}
