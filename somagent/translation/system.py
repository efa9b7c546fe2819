"""A translation system: raw text in, raw text out; and its folder."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
import orjson
import regex

from somagent import output
from somagent.corpus import columns
from somagent.corpus.aligned import Sentences
from somagent.corpus.columns import Floats, with_tuples
from somagent.corpus.text import MAX_TOKENS, Side
from somagent.corpus.tokenise import merge, tokenise
from somagent.errors import ConfigError, InputError, RunError
from somagent.runs.run import Summary
from somagent.runtime.config import parse_society
from somagent.runtime.workers import Workers
from somagent.translation import features, markup
from somagent.translation.analysis import Analysis
from somagent.translation.decoding import Batch
from somagent.translation.forest import Derivations
from somagent.translation.model import Instruction, TranslationModel
from somagent.translation.options import Vocabulary
from somagent.translation.search import Limits
from somagent.translation.settings import SWITCHES, Settings

if TYPE_CHECKING:
    from somagent.society.source_analysis import Readers

FORMAT = 1
_MANIFEST, _MODEL, _SOCIETY = "system.json", "model.npz", "society.yaml"
KIND = output.Kind((_MANIFEST, _MODEL, _SOCIETY))
CHUNK = 64  # sentences that are prepared and decoded together
# What has to come through in one piece: tags, placeholders, e-mail addresses, file and host names.
_LITERAL = regex.compile(
    r"</?[a-zA-Z][^<>]{0,200}>|%(\d\$)?[sdif]\b|[%$]?\{\w{0,40}\}"
    r"|\b[\w.+-]{1,64}@[\w.-]{0,64}\w|\b[\w-]{2,64}(\.[a-z]{2,4}){1,3}\b"
)
Xml = Literal["exclusive", "inclusive"] | None


class Translation(NamedTuple):
    text: str
    score: float
    features: dict[str, float]  # those that are not zero


@dataclass(frozen=True)
class Chunk:
    """Some lines, analysed."""

    lines: Sequence[str]
    analysis: Analysis
    instructions: Sequence[Instruction] = ()


@dataclass(frozen=True, eq=False, repr=False)
class System:
    model: TranslationModel
    settings: Settings  # with every switch set
    weights: Floats
    run: Summary  # of the run that it was built from
    society_yaml: str
    links: str  # whose they are
    tuning: tuple[float, ...] = ()  # BLEU over its own tokens, before each round

    @property
    def signature(self) -> str:
        own = self.settings
        knowledge = "+".join(name for name in (*SWITCHES, "noun_phrases") if getattr(own, name))
        return (
            f"{self.run.signature}|system:{own.system}|links:{self.links}"
            f"|knowledge:{knowledge or 'none'}|tuning seed:{own.seed}"
        )

    def __repr__(self) -> str:
        return f"<System {self.signature}>"

    def translate(
        self, lines: Iterable[str], *, xml: Xml = None, workers: int | None = None
    ) -> list[str]:
        """A line for a line. With `xml`, Moses's markup gives translations of some words."""
        return [found[0].text for found in self.n_best(lines, 1, xml=xml, workers=workers)]

    def n_best(
        self,
        lines: Iterable[str],
        most: int,
        *,
        xml: Xml = None,
        workers: int | None = None,
        first: int = 1,
    ) -> Iterator[list[Translation]]:
        """The different translations among each line's `most` best derivations, best first."""
        if isinstance(lines, str) or xml not in (None, "exclusive", "inclusive") or most < 1:
            raise ConfigError(
                "Give a list of lines, 1 or more a line, and `xml` as exclusive or inclusive."
            )
        numbered = enumerate(lines, first)
        with Workers(workers) as pool:
            while part := list(islice(numbered, 32 * CHUNK)):
                size = min(CHUNK, -(-len(part) // pool.count))
                chunks = [part[at : at + size] for at in range(0, len(part), size)]
                yield from chain.from_iterable(
                    pool.quietly(lambda own: self.render(self.read(own, xml), most, xml), chunks)
                )

    @cached_property
    def _readers(self) -> "Readers":
        from somagent.society.source_analysis import Readers

        config = parse_society(self.society_yaml, Path(_SOCIETY))
        return Readers(
            config,
            self.run.languages[0],
            self.run.resources,
            self.model.semantic,
            senses=bool(self.model.senses),
        )

    def read(self, numbered: Sequence[tuple[int, str]], xml: Xml = None) -> Chunk:
        parsed = [markup.parse(line, number) if xml else (line, []) for number, line in numbered]
        side = tokenise([text for text, _ in parsed], tokenized=self.run.tokenized)
        side = merge(side, _LITERAL)
        for row in np.flatnonzero(side.lengths > MAX_TOKENS).tolist():
            raise InputError(
                f"Line {numbered[row][0]}: {side.lengths[row]:,} tokens, over the limit of "
                f"{MAX_TOKENS:,}. Give a sentence a line."
            )
        instructions = [
            (*_tokens_in(side, row, own.begin, own.end), own.translations)
            for row, (_, given) in enumerate(parsed)
            for own in given
        ]
        analysis = Analysis(Sentences(side.starts, side.words))
        if self.model.needs_trees:
            reading, _ = self._readers.read(side)
            senses = self._readers.semantic.senses(reading).labels if self.model.senses else None
            analysis = Analysis(analysis.text, reading.trees, senses)
        return Chunk(side.text, analysis, instructions)

    def decode(self, batch: Batch, weights: Floats, most: int) -> list[Derivations]:
        own = self.settings
        limits = Limits(own.beam, own.pops, own.distortion)
        return batch.decode(self.model.language_model, weights, own.system, limits, most)

    def render(self, chunk: Chunk, most: int = 1, xml: Xml = None) -> list[list[Translation]]:
        vocabulary, exclusive = self.model.vocabulary(), xml == "exclusive"
        batch = self.model.prepare(
            chunk.analysis, vocabulary, chunk.instructions, exclusive=exclusive
        )
        return self.written(chunk, batch, vocabulary, most)

    def written(
        self, chunk: Chunk, batch: Batch, vocabulary: Vocabulary, most: int
    ) -> list[list[Translation]]:
        found = zip(chunk.lines, self.decode(batch, self.weights, most), strict=True)
        return [list(self._spelled(line, own, vocabulary)) for line, own in found]

    def _spelled(
        self, line: str, found: Derivations, vocabulary: Vocabulary
    ) -> Iterator[Translation]:
        capital = not next(filter(str.isalpha, line), "").islower()
        for row, values in enumerate(found.values.tolist()):
            words = vocabulary.spell(
                found.words[found.word_starts[row] : found.word_starts[row + 1]].tolist()
            )
            named = {
                name: value for name, value in zip(features.NAMES, values, strict=True) if value
            }
            yield Translation(
                self.model.orthography.write(words, capital=capital),
                float(found.scores[row]),
                named,
            )

    def save(self, path: str | Path, *, force: bool = False) -> None:
        manifest = {
            "format": FORMAT,
            "signature": self.signature,
            "settings": self.settings.model_dump(),
            "weights": dict(zip(features.NAMES, self.weights.tolist(), strict=True)),
            "tuning": self.tuning,
            "links": self.links,
            "run": asdict(self.run),
        }
        with output.whole(Path(path), KIND, force=force) as folder:
            columns.save(self.model, folder / _MODEL)
            (folder / _SOCIETY).write_text(self.society_yaml, encoding="utf-8")
            (folder / _MANIFEST).write_bytes(orjson.dumps(manifest, option=orjson.OPT_INDENT_2))


def _tokens_in(side: Side, sentence: int, begin: int, end: int) -> tuple[int, int]:
    first = int(side.starts[sentence])
    begins = side.spans[first : side.starts[sentence + 1], 0]
    return first + int(begins.searchsorted(begin)), first + int(begins.searchsorted(end))


def load_system(path: str | Path) -> System:
    """Open a folder that `translate train` wrote."""
    if not (manifest := Path(path, _MANIFEST)).is_file():
        raise RunError(
            f"{path} is not a translation system. Make one with `somagent translate train`."
        )
    try:
        saved = orjson.loads(manifest.read_bytes())
        if saved["format"] != FORMAT:
            raise RunError(
                f"{path} has the format {saved['format']}, not {FORMAT}. Upgrade SOMAgent."
            )
        weights = np.array([saved["weights"][name] for name in features.NAMES], np.float32)
        if not isinstance(model := columns.load(Path(path, _MODEL)), TranslationModel):
            raise ValueError(f"{_MODEL} holds no model")
        society, run = Path(path, _SOCIETY).read_text("utf-8"), Summary(**with_tuples(saved["run"]))
        settings, tuning = Settings(**saved["settings"]), tuple(saved["tuning"])
        return System(model, settings, weights, run, society, saved["links"], tuning)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise RunError(
            f"The system {path} is damaged ({error}). Copy it again, or retrain."
        ) from None
