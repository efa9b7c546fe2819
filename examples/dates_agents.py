"""Two agents for dates. Dates finds them, and asks Calendar which month a word names."""

from somagent.agents.base import Agent, Behaviour, Settings
from somagent.blackboard.message import Post
from somagent.blackboard.pairs import pairs
from somagent.blackboard.topics import ANNOTATIONS, DISPUTES, EVIDENCE, PARSE, Topic
from somagent.corpus.annotations import Annotations, Span
from somagent.corpus.evidence import Evidence

WHICH_MONTH = Topic("which-month", performative="query-ref")  # A list of lemmas a pair.
MONTHS = Topic("months")  # A {lemma: month} a pair.


def nouns_after_a_number(parse):
    """The lemmas, by position, of the nouns that may be months: 3. Mai, or 3 de mayo."""
    return {
        n: word.lemma.lower()
        for n, word in enumerate(parse)
        if word.upos in ("NOUN", "PROPN")
        and any(before.lemma[:1].isdigit() for before in parse[max(n - 2, 0) : n])
    }


def candidates(pair):
    return nouns_after_a_number(pair.source_parse), nouns_after_a_number(pair.target_parse)


def months_in(pair):
    """The months of the source and of the target, by position, as Calendar has answered."""
    known = pair[MONTHS]
    return [{n: known[w] for n, w in side.items() if w in known} for side in candidates(pair)]


class Dates(Agent):
    def behaviours(self):
        known = (PARSE, MONTHS)
        yield Behaviour(self.ask, posts=(WHICH_MONTH,), needs=(PARSE,))
        yield Behaviour(self.argue, posts=(EVIDENCE,), needs=known, answers=(DISPUTES,))
        yield Behaviour(self.annotate, posts=(ANNOTATIONS,), needs=known, closing=True)

    def ask(self, view):
        lemmas = [[w for side in candidates(pair) for w in side.values()] for pair in pairs(view)]
        yield Post(WHICH_MONTH, lemmas)

    def argue(self, view):
        answers = []
        for pair in pairs(view):
            source, target = months_in(pair)
            answers.append({})
            for i, j, _objector in pair.disputes:
                if i in source and j in target:
                    same = source[i] == target[j]
                    answers[-1][i, j] = (1, "the same month") if same else (0, "another month")
        yield Post(EVIDENCE, Evidence.of(answers))

    def annotate(self, view):
        spans = [
            [Span(f"{month:02}", source=[i]) for i, month in source.items()]
            + [Span(f"{month:02}", target=[j]) for j, month in target.items()]
            for source, target in map(months_in, pairs(view))
        ]
        yield Post(ANNOTATIONS, Annotations.of(view.text, fields={"month": spans}))


class CalendarSettings(Settings):
    months: list[str]  # In the source language, from January on.


class Calendar(Agent):
    """It is told the source's months, and learns the target's from the links."""

    settings_type = CalendarSettings

    def behaviours(self):
        yield Behaviour(self.answer, posts=(MONTHS,), answers=(WHICH_MONTH,))

    def months(self):
        given = {name.lower(): number for number, name in enumerate(self.settings.months, 1)}
        return (self.memory or {}) | given

    def answer(self, view):
        months = self.months()
        known = [{w: months[w] for w in asked if w in months} for asked in view[WHICH_MONTH]]
        yield Post(MONTHS, known)

    def revise(self, corpus):
        def linked_months(view):
            months, found = self.months(), []
            for pair in pairs(view):
                source, target = candidates(pair)
                for (i, j), confidence in pair.links.items():
                    if source.get(i) in months and j in target:
                        found.append((confidence, target[j], months[source[i]]))
            return found

        linked = sorted(link for found in corpus.map(linked_months) for link in found)
        return {lemma: month for _, lemma, month in linked}  # The surest link comes last.
