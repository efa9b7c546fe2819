// The address after # names a view and its query, so every state can be linked to.

const VIEWS = {
  pair: { title: "Pair", draw: pairView, ofPair: true, offline: true },
  conversation: { title: "Conversation", draw: conversationView, ofPair: true, offline: true },
  concordance: { title: "Concordance", draw: concordanceView },
  doubt: { title: "Doubt", draw: doubtView },
  map: { title: "Semantic map", draw: mapView },
  cognates: { title: "Cognates", draw: listView("cognates") },
  catenae: { title: "Catenae", draw: listView("catenae") },
  rules: { title: "Rules", draw: listView("rules") },
  agents: { title: "Agents", draw: agentsView, offline: true },
};

const main = document.querySelector("main"), overviewAsked = ask("overview");
let currentPair, currentView, latestRequest;

async function route() {
  const request = latestRequest = {}, overview = await overviewAsked;
  const [, asked, encoded] = location.hash.match(/^#(\w+)\/?(.*)/) ?? [];
  const name = Object.hasOwn(VIEWS, asked) ? asked : "pair", view = VIEWS[name];
  let content;
  main.setAttribute("aria-busy", true);
  try {
    const query = decodeURIComponent(encoded ?? "");
    currentPair = (view.ofPair && query) || (currentPair ?? overview.exported?.[0] ?? 1);
    content = await view.draw(view.ofPair ? currentPair : query, overview);
  } catch (error) {
    currentPair = undefined;
    content = card("", html("p", { role: "alert" }, error.message));
  }
  if (request !== latestRequest) return;
  const focused = document.activeElement;
  document.querySelector("nav").replaceChildren(...Object.entries(VIEWS)
    .filter(([, entry]) => entry.offline || !builtIn)
    .map(([key, entry]) => html("a", { id: `to-${key}`, href: address(key, entry.ofPair ? currentPair : ""),
      "aria-current": key === name && "page" }, entry.title)));
  main.replaceChildren(html("div", {}, content));
  main.setAttribute("aria-busy", false);
  if (name !== currentView) scrollTo(0, 0);
  currentView = name;
  document.getElementById(focused.id)?.focus();
  document.querySelector("footer").textContent = overview.signature;
  document.title = `${view.title} · ${overview.society} · SOMAgent`;
}

addEventListener("hashchange", route);
addEventListener("keydown", (event) => {
  if (event.target.matches("input, select") || event.altKey || event.ctrlKey || event.metaKey) return;
  document.getElementById({ ArrowLeft: "previous", ArrowRight: "next" }[event.key])?.click();
});
document.getElementById("theme").addEventListener("click", () => {
  const theme = document.documentElement.dataset;
  const dark = theme.theme ? theme.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  theme.theme = dark ? "light" : "dark";
});
route();
