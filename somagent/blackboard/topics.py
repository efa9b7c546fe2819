"""What agents talk about. A topic fixes the type of its payloads."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from somagent.corpus.columns import Columns
from somagent.corpus.evidence import Evidence, Verdict
from somagent.corpus.findings import Groups, Selection, Senses, Tags, Vectors
from somagent.corpus.links import Cells
from somagent.corpus.text import Bitext
from somagent.corpus.trees import Parse

Payload = TypeVar("Payload", bound=Columns, covariant=True)


@dataclass(frozen=True)
class Topic(Generic[Payload]):
    name: str
    payload: type[Payload]
    performative: str = "inform"  # FIPA


TEXT = Topic("text", Bitext)
TREEBANK = Topic("treebank", Parse)  # trees given with the text
PARSE = Topic("parse", Parse)
WORD_VECTORS = Topic("word-vectors", Vectors)
CHUNKS = Topic("chunks", Tags)
ROLES = Topic("roles", Tags)
COMPOUNDS = Topic("compounds", Tags)
PRIORS = Topic("priors", Evidence, "propose")  # what is known before any statistics
POSTERIORS = Topic("posteriors", Evidence, "propose")
DRAFT = Topic("draft", Verdict)  # the Arbiter's decision so far
DISPUTES = Topic("disputes", Cells, "query-if")  # the cells of the draft that are in doubt
ESCALATIONS = Topic("escalations", Selection, "request")  # pairs worth an expensive opinion
EVIDENCE = Topic("evidence", Evidence, "propose")
TOKEN_VECTORS = Topic("token-vectors", Vectors)
SENSES = Topic("senses", Senses)
LINKS = Topic("links", Verdict, "accept-proposal")  # the final decision
CATENAE = Topic("catenae", Groups)
RULES = Topic("rules", Groups)

OPINIONS = (PRIORS, POSTERIORS, EVIDENCE)  # everything that the Arbiter weighs
