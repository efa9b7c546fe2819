// The layout that reading and correcting a pair share: sentences, matrix, and a panel beside them.

import { choose, place } from "address";
import { html } from "dom";
import { matrix } from "pair/matrix";
import { sentences, spareWidth } from "pair/sentences";
import { card, command, scrollBox } from "widgets";

const PANEL_WIDTH = 474; // The style sheet gives the panel and its gap so many pixels.

// The panel stays in view. On a narrow screen, it lies over the page while something is chosen.
export function workspace(pair, board, { title, panel, below }) {
  const isOpen = Boolean(place.cell || place.word);
  const isBeside = board.isWrapped || spareWidth(pair) >= PANEL_WIDTH;
  const close = command(
    "Escape",
    {
      class: "close",
      "aria-label": "Choose nothing",
      hidden: !isOpen,
      onclick: () => choose({ cell: undefined, word: undefined }),
    },
    "×",
  );
  return html(
    "div",
    { class: ["workspace", isBeside && "beside", isOpen && "open"] },
    sentences(pair, board),
    html(
      "aside",
      { class: "card", "aria-live": "polite" },
      close,
      html("h2", {}, title),
      scrollBox("evidence", panel),
    ),
    html("div", { class: "rest" }, card("Matrix", matrix(pair, board)), below),
  );
}
