// Cognates, catenae and rules: the commands' whole lists, and the sentences of each row.

import { choose, place } from "address";
import { ask } from "api";
import { prose, words } from "bidi";
import { html } from "dom";
import { definitions } from "terms";
import {
  bar,
  card,
  chip,
  counted,
  filterBox,
  link,
  note,
  pagedTable,
  soft,
  table,
  usesTable,
  whole,
} from "widgets";

// The examples of a rule quote both languages, and every other cell is in one.
const shown = (cells, columns) =>
  cells.map((cell, column) => {
    if (typeof cell !== "string" || !cell) return cell;
    return columns[column] === "Examples" ? prose(cell) : words(cell);
  });

function kindChips(kinds) {
  const offer = (kind, ...label) =>
    chip(place.kind === kind, () => choose({ kind, page: undefined }), label);
  const isOffered = kinds.length > 1 || place.kind;
  return (
    isOffered &&
    html(
      "div",
      { id: "kinds", class: "chips" },
      offer(undefined, "All kinds"),
      kinds.map(([kind, count]) => offer(kind, kind, soft(` ${whole(count)}`))),
    )
  );
}

async function rowsCard(list, terms) {
  const { filter, kind, page } = place;
  const { lists, columns, kinds, rows } = await ask("rows", { q: list, filter, kind, page });
  const listChip = ({ name, title, total }) =>
    chip(
      name === list,
      () => choose({ subject: name, kind: undefined, page: undefined }),
      title,
      soft(` ${whole(total)}`),
    );
  const linkedColumn = Math.max(0, columns.indexOf("Source"));
  const cellsOf = ({ id, cells }) =>
    shown(cells, columns).map((cell, column) =>
      column === linkedColumn
        ? link({ view: place.view, subject: list, row: id }, cell || "(none)")
        : cell,
    );
  return card(
    "",
    html("div", { id: "lists", class: "chips" }, lists.map(listChip)),
    kindChips(kinds),
    definitions(...terms),
    pagedTable(rows, columns, cellsOf),
    !rows.total && note(filter ? "No row of this list passes the filter." : "This list is empty."),
  );
}

async function sentencesCards(list) {
  const { title, columns, row, uses } = await ask("row", {
    q: list,
    row: place.row,
    page: place.page,
  });
  return [
    card(title, table(columns, [shown(row.cells, columns)], "stacked")),
    card(counted(uses.total, "use"), usesTable(uses)),
  ];
}

// The address's subject names one of the view's lists, and its `row` a row of that list.
const listView = (title, firstList, ...terms) => ({
  title,
  controls: () =>
    bar(
      place.row
        ? link({ view: place.view, subject: place.subject }, "The whole list")
        : [filterBox("Filter", "page", "kind"), soft("Each row links to its sentences.")],
    ),
  content: () => (place.row ? sentencesCards : rowsCard)(place.subject || firstList, terms),
});

export const cognates = listView(
  "Cognates",
  "cognates",
  "Cognate",
  "False friend",
  "Correspondence",
);
export const catenae = listView("Catenae", "catenae", "Catena", "Shift");
export const rules = listView("Rules", "rules", "Transfer rule");
