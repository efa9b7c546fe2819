// Drawing the view that the address names. A view has a title, `controls` that are drawn at once
// and survive any error, and `content` that may wait for the server.

import { choose, href, place, watchAddress } from "address";
import { ask, overview, StillBuilding, Unreachable } from "api";
import { html, show } from "dom";
import { carriedOver, exportNotice } from "pair/controls";
import { settleScrolling, suspendScrolling, watchScrolling } from "scrolling";
import agents from "views/agents";
import concordance from "views/concordance";
import conversation from "views/conversation";
import correct from "views/correct";
import doubt from "views/doubt";
import gold from "views/gold";
import { catenae, cognates, rules } from "views/lists";
import map from "views/map";
import pair from "views/pair";
import { card, warning } from "widgets";

const VIEWS = {
  pair,
  conversation,
  concordance,
  doubt,
  gold,
  map,
  cognates,
  catenae,
  rules,
  agents,
  correct,
};
const ASK_AGAIN_AFTER = 200; // While the index is built, the page asks at this interval in ms.
const element = (selector) => document.querySelector(selector);
let latestDrawing;

const isOffered = (view) =>
  overview.exported ? view.worksOffline : view !== gold || overview.has_gold;

function drawFrame(view) {
  const tabs = Object.entries(VIEWS).filter(([, offered]) => isOffered(offered));
  show(
    element("nav"),
    tabs.map(([name, tab]) =>
      html(
        "a",
        {
          href: href({ view: name, ...(tab.isOfPair && carriedOver()) }),
          "aria-current": tab === view && "page",
        },
        tab.title,
      ),
    ),
  );
  show(element("#controls"), exportNotice(), view.controls?.());
  show(element("footer"), overview.signature);
  document.title = [view.title, place.subject, "SOMAgent"].filter(Boolean).join(" · ");
}

function setStatus(text) {
  element("main").setAttribute("aria-busy", Boolean(text));
  element("#status").textContent = text;
}

// Only the latest drawing reaches the screen, in whatever order the answers come.
async function draw() {
  const drawing = (latestDrawing = Symbol("drawing"));
  const view = Object.hasOwn(VIEWS, place.view) ? VIEWS[place.view] : pair;
  let content;
  try {
    if (!overview.signature) Object.assign(overview, await ask("overview"));
    drawFrame(view);
    content = await view.content();
  } catch (error) {
    if (error instanceof StillBuilding) return waitForIndex(drawing, error.message);
    const retry = html("button", { onclick: () => choose() }, "Try again");
    content = card("", warning(error.message), error instanceof Unreachable && retry);
  }
  if (drawing !== latestDrawing) return;
  show(element("#content"), html("div", { id: `${place.view}-view` }, content));
  setStatus("");
  settleScrolling();
  view.afterDrawing?.();
}

function waitForIndex(drawing, progress) {
  if (drawing !== latestDrawing) return;
  setStatus(progress);
  setTimeout(() => drawing === latestDrawing && draw(), ASK_AGAIN_AFTER);
}

// A key presses the button that names it in aria-keyshortcuts.
function pressShortcut(event) {
  if (event.defaultPrevented || event.altKey || event.target.matches("input")) return;
  const key = event.key.length === 1 ? event.key.toUpperCase() : event.key;
  const shortcut = event.ctrlKey || event.metaKey ? `Control+${key}` : key;
  const button = element(`[aria-keyshortcuts~="${CSS.escape(shortcut)}"]`);
  if (!button) return;
  event.preventDefault();
  button.click();
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const systemTheme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset.theme = (dataset.theme ?? systemTheme) === "dark" ? "light" : "dark";
}

element("#theme").addEventListener("click", switchTheme);
addEventListener("keydown", pressShortcut);
addEventListener("resize", draw);
watchScrolling();
watchAddress(({ arrived }) => {
  if (arrived) suspendScrolling();
  setStatus("Loading…");
  draw();
});
