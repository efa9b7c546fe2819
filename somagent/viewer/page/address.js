// The page's whole state is its address: #VIEW/SUBJECT?NAME=VALUE&scroll=POSITIONS.

// `place` has the view, its subject and the named values, all as text.
export let place;
// The scroll positions are kept apart, so that a link made from `place` starts at the top.
export let scrollPositions;
let onChange;

export function href({ view, subject = "", ...values }) {
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  const query = String(new URLSearchParams(given));
  return `#${view}/${encodeURIComponent(subject)}${query && `?${query}`}`;
}

function read(hash) {
  const [, view, subject, query] = hash.match(/^#?([^/?]*)\/?([^?]*)\??(.*)/);
  const { scroll, ...values } = Object.fromEntries(new URLSearchParams(query));
  // Unlike decodeURIComponent, URLSearchParams accepts an address that was cut inside a letter.
  const decoded = new URLSearchParams(`subject=${subject}`).get("subject");
  place = { ...values, view: view || "pair", subject: decoded };
  scrollPositions = scroll;
}

// Call the listener now, and whenever the place changes. It is told whether the reader has
// arrived from elsewhere, or has only chosen something on the same page.
export function watchAddress(listener) {
  onChange = listener;
  const arrive = () => {
    read(location.hash);
    onChange({ arrived: true });
  };
  addEventListener("popstate", arrive);
  arrive();
}

// Go to another page, from which Back returns.
export function go(destination) {
  read(href(destination));
  history.pushState(null, "", href(destination));
  onChange({ arrived: true });
}

// Change some values of this page. One that is undefined is removed.
export function choose(changes = {}) {
  read(href({ ...place, ...changes, scroll: scrollPositions }));
  onChange({ arrived: false });
  keepScrollPositions(scrollPositions);
}

export function keepScrollPositions(positions) {
  scrollPositions = positions;
  history.replaceState(null, "", href({ ...place, scroll: positions }));
}
