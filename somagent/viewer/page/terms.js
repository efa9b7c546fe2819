// The project's own words, explained for a reader who has not seen its manual.

import { html } from "dom";

const TERMS = {
  Confidence: "the Arbiter's probability that a person would link the two words",
  Threshold: "the confidence that a link needs in this pair",
  Draft: "the Arbiter's links before it has heard all the answers",
  Rival: "another possible link of either word",
  Effect: "how much higher the confidence is with this agent's messages than without them",
  Support: "an agent's own belief in the link, from 0 to 1",
  Round: "one step of the conversation, in which all agents see the same board",
  Dispute: "a link that the Arbiter asks about, because it is in doubt or an agent has objected",
  Score: "how well the two sentences translate each other, from 0 to 1",
  Doubt: "the Arbiter's expected wrong decisions in a pair, for each of its tokens",
  Catena: "words that are connected in a dependency tree, whether or not they are adjacent",
  "Transfer rule": "how a word and its arguments are translated together",
  Cognate: "a translation that is spelled alike",
  "False friend": "a word that is spelled alike, but is not the translation",
  Correspondence: "letters that regularly become other letters in cognates",
  Shift: "a change of structure in translation, such as another part of speech",
  Unit:
    "one square of the map, on which uses with similar contexts land. Its small words are " +
    "typical of them, and it is paler the more it mixes senses",
  "U-matrix": "the same map, shaded more strongly where a unit is far from its neighbours",
  Wrong: "a link of the run that the gold does not allow",
  Missed: "a sure link of the gold that the run lacks",
  AER: "the alignment error rate, in per cent; lower is better",
};

const TOPICS = {
  parse: "parts of speech, lemmas and trees",
  chunks: "phrases",
  roles: "subjects, verbs and objects",
  compounds: "the parts of compounds",
  senses: "the senses of ambiguous words",
  "which-expression": "a question about expressions",
  expressions: "the expressions that words belong to",
  "which-rule": "a question about translations",
  "selected-rules": "the translations that rules select",
  priors: "what is known before any statistics",
  posteriors: "the statistics of the corpus",
  "revised-posteriors": "the statistics after a lesson",
  draft: "the links so far",
  escalations: "a request for the encoder",
  objections: "evidence against the draft",
  disputes: "questions about doubtful links",
  evidence: "an answer to the Arbiter",
  pins: "links that are decided in advance",
  links: "the decision",
  doubts: "unsure tags and lemmas",
  translations: "the links of the unsure words",
  catenae: "connected words that translate each other",
  rules: "the transfer rules that apply",
};

export const definitions = (...terms) =>
  html(
    "p",
    { class: "definitions" },
    terms.map((term) => [html("dfn", {}, term), `: ${TERMS[term]}. `]),
  );

// A user's own topic has no explanation.
export const topicInWords = (topic) =>
  Object.hasOwn(TOPICS, topic) ? `${topic}: ${TOPICS[topic]}` : topic;
