// The conversation about a pair, round by round, or followed along one link.

import { choose, place } from "address";
import { prose } from "bidi";
import { html } from "dom";
import { cellName, chooseCell, chooseWord, chosenCell, findCell } from "pair/choice";
import { askForPair, pairControls } from "pair/controls";
import { boardInRound, changesOf, messagesAbout, weighedCells } from "pair/debate";
import { cellChip, wordAccount } from "pair/evidence";
import { isWrapped, sentences } from "pair/sentences";
import { sequenceDiagram } from "pair/sequence";
import { definitions, topicInWords } from "terms";
import { card, chip, chips, command, counted, note, scrollBox, soft } from "widgets";

const lastRound = (pair) => pair.messages.at(-1).round;
const withinRounds = (pair, round) => Math.max(1, Math.min(lastRound(pair), round));
const chosenRound = (pair) => withinRounds(pair, Number.parseInt(place.round, 10) || Infinity);

function roundButtons(pair, relevant) {
  const stepper = (step, key, label, text) =>
    command(
      key,
      {
        "aria-label": `The ${label} round`,
        onclick: () => choose({ round: withinRounds(pair, chosenRound(pair) + step) }),
      },
      text,
    );
  const changes = changesOf(pair);
  const button = (round) => {
    const { added = [], dropped = [] } = changes.find((change) => change.round === round) ?? {};
    return chip(
      round === chosenRound(pair),
      () => choose({ round }),
      html(
        "span",
        { class: !relevant.some((message) => message.round === round) && "faint" },
        round,
      ),
      added.length > 0 && html("small", { class: "raises" }, ` +${added.length}`),
      dropped.length > 0 && html("small", { class: "lowers" }, ` −${dropped.length}`),
    );
  };
  return html(
    "div",
    { id: "rounds", class: "chips" },
    soft("Round"),
    stepper(-1, ",", "previous", "‹"),
    stepper(1, ".", "next", "›"),
    Array.from({ length: lastRound(pair) }, (_, number) => button(number + 1)),
  );
}

// Return the pair without the labels that had not been posted by that round.
function asPosted(pair, round) {
  const isPosted = (topic) =>
    pair.messages.some((sent) => sent.topic === topic && sent.round <= round);
  const posted = (sentence) => ({
    ...sentence,
    upos: isPosted("parse") ? sentence.upos : undefined,
    sense: isPosted("senses") ? sentence.sense : undefined,
    annotations: isPosted("annotations") ? sentence.annotations : undefined,
  });
  return { ...pair, source: posted(pair.source), target: posted(pair.target) };
}

function changesCard(pair, cell) {
  const listed = (kind, cells) =>
    cells.length > 0 &&
    chips(
      html("b", { class: kind }, kind),
      cells.map((changed) => cellChip(pair, changed)),
    );
  const outcome = ({ isFirst, added, dropped }) => {
    if (!isFirst) {
      const isUnchanged = !added.length && !dropped.length;
      return isUnchanged
        ? soft("changed nothing")
        : [listed("added", added), listed("dropped", dropped)];
    }
    const followed = cell && [
      findCell(added, cell) ? ", with " : ", without ",
      cellName(pair, cell),
    ];
    return soft(`made ${counted(added.length, "link")}`, followed);
  };
  return card(
    "What each round added or dropped",
    html(
      "div",
      { id: "changes" },
      changesOf(pair).map((change) =>
        chips(
          chip(
            change.round === chosenRound(pair),
            () => choose({ round: change.round }),
            `Round ${change.round}, ${change.name}`,
          ),
          outcome(change),
        ),
      ),
    ),
    definitions("Round", "Draft", "Dispute"),
  );
}

function messageBlock(message, round) {
  const { sender, topic, items } = message;
  return html(
    "article",
    { class: ["said", message.round === round && "now", message.round > round && "later"] },
    html("h3", {}, `Round ${message.round} · ${sender} `, soft(topicInWords(topic))),
    items.length
      ? html(
          "ul",
          {},
          items.map((item) => html("li", {}, prose(item))),
        )
      : note("It says nothing of note about this pair."),
  );
}

function messagesCard(pair, cell, relevant, links) {
  const round = chosenRound(pair);
  const shown = cell ? relevant : pair.messages.filter((message) => message.round === round);
  const stop = command(
    "Escape",
    { onclick: () => choose({ cell: undefined, word: undefined }) },
    "Show all that a round said",
  );
  return card(
    cell ? "Messages about one link" : `Messages of round ${round}`,
    wordAccount(pair, links),
    cell
      ? chips(html("b", {}, cellName(pair, cell)), stop)
      : note("Click a link or a word to follow it."),
    html(
      "div",
      { id: "said", "aria-live": "polite" },
      shown.map((message) => messageBlock(message, round)),
    ),
    cell && !shown.length && note("No agent spoke of this link."),
    cell && definitions("Support", "Confidence"),
  );
}

async function content() {
  const pair = await askForPair();
  const [round, cell] = [chosenRound(pair), chosenCell(pair)];
  const relevant = cell
    ? messagesAbout(pair, cell)
    : pair.messages.filter(({ items }) => items.length);
  const { title, links, marks } = boardInRound(pair, round);
  const onWord = (word) => chooseWord(word, [...links, ...weighedCells(pair)]);
  return [
    roundButtons(pair, relevant),
    html("h2", { id: "board" }, `The board in round ${round} · ${title}`),
    sentences(asPosted(pair, round), {
      links,
      marks,
      isWrapped: isWrapped(pair),
      onCell: chooseCell,
      onWord,
    }),
    html(
      "div",
      { class: "halves" },
      messagesCard(pair, cell, relevant, links),
      html(
        "div",
        {},
        changesCard(pair, cell),
        card(
          "Who spoke to whom",
          scrollBox("sequence", sequenceDiagram(pair.messages, relevant, round)),
        ),
      ),
    ),
  ];
}

export default {
  title: "Conversation",
  isOfPair: true,
  worksOffline: true,
  controls: pairControls,
  content,
};
