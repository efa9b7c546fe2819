"""What agents talk about. A topic fixes the type of its payloads."""

from dataclasses import dataclass

from somagent.corpus.annotations import Annotations
from somagent.corpus.columns import Columns
from somagent.corpus.doubts import Doubts, Translations
from somagent.corpus.evidence import Disputes, Effects, Evidence, Verdict
from somagent.corpus.findings import Groups, Selection, Senses, Tags, Vectors
from somagent.corpus.pins import Pins
from somagent.corpus.plain import PerPair
from somagent.corpus.text import Bitext
from somagent.corpus.trees import Parse
from somagent.corpus.word_questions import AskedWords, Candidates, Expressions, SelectedRules


@dataclass(frozen=True)
class Topic[Payload: Columns]:
    """A subject of messages. Its performative is FIPA's word for what such a message does.

    Without a `payload` type, a message holds one plain Python value for each pair of its shard.
    """

    name: str
    payload: type[Payload] = PerPair  # type: ignore[assignment]
    performative: str = "inform"

    def __post_init__(self) -> None:
        if not (isinstance(self.payload, type) and issubclass(self.payload, Columns)):
            raise TypeError(
                "a topic's payload type is a subclass of Columns. For plain Python values, leave "
                f'it out: Topic("{self.name}").'
            )

    @property
    def is_question(self) -> bool:
        return self.performative in ("query-if", "query-ref", "request")


TEXT = Topic("text", Bitext)
TREEBANK = Topic("treebank", Parse)  # Trees that came with the text.
EARLIER_PARSE = Topic("earlier-parse", Parse)  # What the same pipelines gave in an earlier run.
PARSE = Topic("parse", Parse)
WORD_VECTORS = Topic("word-vectors", Vectors)
TARGET_WORD_VECTORS = Topic("target-word-vectors", Vectors)
TOKEN_VECTORS = Topic("token-vectors", Vectors)
CHUNKS = Topic("chunks", Tags)
ROLES = Topic("roles", Tags)
COMPOUNDS = Topic("compounds", Tags)
SENSES = Topic("senses", Senses)

# Semantic asks these two questions before it gives a word its sense.
WHICH_EXPRESSION = Topic("which-expression", AskedWords, "query-ref")
EXPRESSIONS = Topic("expressions", Expressions)
WHICH_RULE = Topic("which-rule", Candidates, "query-ref")
SELECTED_RULES = Topic("selected-rules", SelectedRules)
ANNOTATIONS = Topic("annotations", Annotations)  # Any agent's additions to the enriched output.

# The draft is made from these.
PRIORS = Topic("priors", Evidence, "propose")  # What is known before any statistics.
POSTERIORS = Topic("posteriors", Evidence, "propose")  # Statistics of the text alone.
REVISED_POSTERIORS = Topic("revised-posteriors", Evidence, "propose")  # Those after a lesson.

# The draft is then argued over, until no dispute is left.
DRAFT = Topic("draft", Verdict)
ESCALATIONS = Topic("escalations", Selection, "request")  # Pairs worth an expensive opinion.
OBJECTIONS = Topic("objections", Evidence, "reject-proposal")  # Against what the draft is sure of.
DISPUTES = Topic("disputes", Disputes, "query-if")
EVIDENCE = Topic("evidence", Evidence, "propose")  # An answer to disputes or escalations.

# The decision, and what follows from it.
PINS = Topic("pins", Pins, "propose")  # Cells that must be links, or must not be.
LINKS = Topic("links", Verdict, "accept-proposal")
EFFECTS = Topic("effects", Effects)
DOUBTS = Topic("doubts", Doubts, "query-ref")  # What translates these words of unsure analysis?
TRANSLATIONS = Topic("translations", Translations)  # The answer to doubts.
CATENAE = Topic("catenae", Groups)
RULES = Topic("rules", Groups)

FIRST_OPINIONS = (PRIORS, POSTERIORS)  # These come before any lesson or dispute.
OPINIONS = (
    PRIORS,
    POSTERIORS,
    REVISED_POSTERIORS,
    OBJECTIONS,
    EVIDENCE,
)  # The Arbiter weighs these.
# The decision ends all talk on these.
DEBATE = (*OPINIONS, DRAFT, ESCALATIONS, DISPUTES, PINS, LINKS)
REANALYSIS = (DOUBTS, TRANSLATIONS, PARSE)  # After the decision, these lead to the final parse.
