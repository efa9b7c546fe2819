// Keeping the scroll positions of the page and of its boxes in the address.

import { keepScrollPositions, scrollPositions } from "address";

// Browsers limit how often the address may change, so it waits for this pause in milliseconds.
const PAUSE = 150;
const boxes = () => [document.scrollingElement, ...document.querySelectorAll(".scroll[id]")];
const nameOf = (box) => box.id || "page";
let timer;
let isRestored = false;

function save() {
  clearTimeout(timer);
  if (!isRestored) return;
  const positions =
    boxes()
      .filter((box) => box.scrollLeft || box.scrollTop)
      .map((box) => [nameOf(box), Math.round(box.scrollLeft), Math.round(box.scrollTop)].join("_"))
      .join(".") || undefined;
  if (positions !== scrollPositions) keepScrollPositions(positions);
}

export function watchScrolling() {
  history.scrollRestoration = "manual";
  addEventListener(
    "scroll",
    () => {
      clearTimeout(timer);
      timer = setTimeout(save, PAUSE);
    },
    { capture: true },
  );
  // A click or a key may leave the page before the pause has passed.
  for (const type of ["click", "keydown"]) addEventListener(type, save, { capture: true });
}

// Save nothing while the page on the screen is not the one in the address.
export function suspendScrolling() {
  isRestored = false;
}

// After a drawing, restore the positions of a page that the reader has arrived at. Otherwise, or
// if it has none, bring into view whatever has newly been chosen.
export function settleScrolling() {
  if (!isRestored) restore();
  const keepsPositions = !isRestored && scrollPositions;
  for (const element of document.querySelectorAll("[data-reveal]")) {
    const box = element.closest(".scroll");
    const isNew = !isRestored || box.revealed !== element.dataset.reveal;
    if (isNew && !keepsPositions) reveal(element, box);
    box.revealed = element.dataset.reveal;
  }
  isRestored = true;
}

function restore() {
  const saved = (scrollPositions ?? "").split(".").map((position) => position.split("_"));
  for (const box of boxes()) {
    const [, left, top] = saved.find(([name]) => name === nameOf(box)) ?? [];
    box.scrollTo(Number(left ?? 0), Number(top ?? 0));
  }
}

// Centre an element that is out of sight. Unlike scrollIntoView, this leaves the page where it is.
function reveal(element, box) {
  const [inner, outer] = [element.getBoundingClientRect(), box.getBoundingClientRect()];
  const fixedLabels = box.querySelector(".corner")?.getBoundingClientRect();
  const shift = (start, end, first, last) =>
    start < first || end > last ? (start + end - first - last) / 2 : 0;
  box.scrollBy(
    shift(inner.left, inner.right, fixedLabels?.right ?? outer.left, outer.left + box.clientWidth),
    shift(inner.top, inner.bottom, fixedLabels?.bottom ?? outer.top, outer.top + box.clientHeight),
  );
}
