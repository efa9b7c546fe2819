"""An agent that enforces a term list: one `source<TAB>target` a line."""

from pathlib import Path

from somagent.agents.base import Agent, Behaviour, Settings
from somagent.blackboard.message import Post
from somagent.blackboard.topics import PRIORS
from somagent.corpus.evidence import Evidence


class GlossarySettings(Settings):
    terms: Path


class Glossary(Agent):
    settings_type = GlossarySettings

    def behaviours(self):
        yield Behaviour(self.look_up, posts=(PRIORS,))

    def look_up(self, view):
        lines = self.settings.terms.read_text(encoding="utf-8").lower().splitlines()
        terms = {tuple(line.split("\t")) for line in lines}
        text = view.text
        found = [
            {
                (i, j): 1.0
                for i, source in enumerate(text.source.sentence(pair))
                for j, target in enumerate(text.target.sentence(pair))
                if (source.lower(), target.lower()) in terms
            }
            for pair in range(len(text))
        ]
        yield Post(PRIORS, Evidence.of(found))
