// Asking the server, or in an exported file, the answers that are built into the page.

const builtIn = JSON.parse(document.getElementById("answers").textContent);
const KEPT_ANSWERS = 40; // These are enough to go back over a few pages without asking again.
const kept = new Map();
let lastChange = Promise.resolve();

// What the page knows of the run: its summary, and what the viewer was started with.
export const overview = {};

// The server is still building the index that the answer needs.
export class StillBuilding extends Error {
  constructor({ step, done, total }) {
    const share = total ? ` (${step}, ${Math.floor((100 * done) / total)}%)` : "";
    super(`Indexing the whole run${share}. This is done only once.`);
  }
}

export class Unreachable extends Error {
  message =
    "The viewer's server does not answer. If it has been stopped, run “somagent view” " +
    "again, and open the new address that it prints.";
}

export class NotExported extends Error {
  message = "This exported file does not hold that.";
}

function addressOf(question, values) {
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  return `${question}?${new URLSearchParams(given)}`;
}

async function request(address, method) {
  const response = await fetch(`api/${address}`, { method }).catch(() => {
    throw new Unreachable();
  });
  if (!response.ok) throw new Error(await response.text());
  const answer = await response.json();
  if (answer.building) throw new StillBuilding(answer.building);
  if (answer.error) throw new Error(answer.error);
  return answer;
}

// Ask about the run, which never changes.
export async function ask(question, values = {}) {
  const address = addressOf(question, values);
  if (builtIn && !builtIn[address]) throw new NotExported();
  if (builtIn) return builtIn[address];
  if (!kept.has(address)) {
    kept.set(address, request(address, "GET"));
    kept.get(address).catch(() => kept.delete(address));
    if (kept.size > KEPT_ANSWERS) kept.delete(kept.keys().next().value);
  }
  return kept.get(address);
}

// Ask about the corrections, once every change that has been sent is saved.
export async function askAfresh(question, values = {}) {
  await lastChange;
  return request(addressOf(question, values), "GET");
}

// Save a correction. Changes reach the server one at a time, in the order of the clicks.
export function sendChange(values) {
  const saved = lastChange.then(() => request(addressOf("change", values), "POST"));
  lastChange = saved.catch(() => {});
  return saved;
}
