"""A translation system: raw text in, raw text out; and its folder."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
import orjson
import regex

from somagent import output
from somagent.corpus import column_files
from somagent.corpus.aligned import Sentences
from somagent.corpus.columns import Floats, with_tuples
from somagent.corpus.identification import SideSample, is_other_language
from somagent.corpus.text import MAX_TOKENS, Side
from somagent.corpus.tokenise import merge
from somagent.errors import ConfigError, InputError
from somagent.runs import damage
from somagent.runs.run import SOCIETY_FILE, Summary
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
    from somagent.society.source_analysis import SourceAnalyser

FORMAT = 1
_MANIFEST, _MODEL = output.SYSTEM_MANIFEST, "model.npz"
KIND = output.Kind((_MANIFEST, _MODEL, SOCIETY_FILE), output.MANIFEST_OPENING)
_CHUNKS_AT_A_TIME = 32  # Reading no further ahead bounds the memory.
CHUNK = 64  # sentences that are prepared and decoded together
# What has to come through in one piece: tags, placeholders, e-mail addresses, file and host names.
_LITERAL = regex.compile(
    r"</?[a-zA-Z][^<>]{0,200}>|%(\d\$)?[sdif]\b|[%$]?\{\w{0,40}\}"
    r"|\b[\w.+-]{1,64}@[\w.-]{0,64}\w|\b[\w-]{2,64}(\.[a-z]{2,4}){1,3}\b"
)
Xml = Literal["exclusive", "inclusive"] | None


class Translation(NamedTuple):
    """One translation of a line, with the decoder's score and the features behind it."""

    text: str
    score: float
    features: dict[str, float]  # those that are not zero


@dataclass(frozen=True)
class Chunk:
    """Some analysed lines, which are decoded together."""

    lines: Sequence[str]
    analysis: Analysis
    instructions: Sequence[Instruction] = ()


@dataclass(frozen=True, eq=False, repr=False)
class System:
    """A translation model with its tuned weights, ready to translate raw text."""

    model: TranslationModel
    settings: Settings  # with every switch set
    weights: Floats
    run: Summary  # of the run that it was built from
    society_yaml: str
    links: str  # whose they are
    tuning: tuple[float, ...] = ()  # BLEU over its own tokens, before each round
    folder: Path | None = None  # where it was loaded from
    sources: tuple[Path, ...] = ()  # the files that it was built from in this process
    trust_code: bool = True  # whether code that its society names may be run

    @property
    def signature(self) -> str:
        """The run's signature, and what was chosen in building the system from it."""
        settings = self.settings
        knowledge = "+".join(
            name for name in (*SWITCHES, "noun_phrases") if getattr(settings, name)
        )
        return (
            f"{self.run.signature}|system:{settings.system}|links:{self.links}"
            f"|knowledge:{knowledge or 'none'}|tuning seed:{settings.seed}"
        )

    def __repr__(self) -> str:
        return f"<System {self.signature}>"

    def translate(
        self, lines: Iterable[str], *, xml: Xml = None, workers: int | None = None
    ) -> list[str]:
        """Translate line by line. With `xml`, Moses's markup gives some words' translations."""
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
        """Give the different translations among each line's `most` best derivations, best first."""
        if isinstance(lines, str) or xml not in (None, "exclusive", "inclusive") or most < 1:
            raise ConfigError(
                "Give a list of lines, 1 or more a line, and `xml` as exclusive or inclusive."
            )
        numbered = enumerate(lines, first)
        with Workers(workers) as pool:
            while part := list(islice(numbered, _CHUNKS_AT_A_TIME * CHUNK)):
                size = min(CHUNK, math.ceil(len(part) / pool.count))
                chunks = [part[at : at + size] for at in range(0, len(part), size)]
                yield from chain.from_iterable(
                    pool.quietly(
                        lambda chunk: self.render(self.read(chunk, xml), most, xml), chunks
                    )
                )

    def watching_language(
        self, lines: Iterable[str], notify: Callable[[str], None]
    ) -> Iterator[str]:
        """Pass on lines, and give a notice if the first are plainly not in the source language."""
        expected, rest = self.run.languages[0] or self.run.identified[0], iter(lines)
        sample = SideSample()
        while expected and not sample.is_full and (line := next(rest, None)) is not None:
            sample.add(line)
            yield line
        if is_other_language(found := sample.language(), expected):
            notify(f"The text looks like '{found}', but the system translates from '{expected}'.")
        yield from rest

    @cached_property
    def _analyser(self) -> "SourceAnalyser":
        from somagent.society.source_analysis import SourceAnalyser

        society = self.run.stored_society(self.society_yaml, self.folder, self.trust_code)
        return SourceAnalyser.of_stored(
            society,
            self.run.languages[0],
            self.model.semantic,
            senses=bool(self.model.senses),
            adapter=self.model.adapter,
        )

    def read(self, numbered: Sequence[tuple[int, str]], xml: Xml = None) -> Chunk:
        """Tokenise and analyse lines, each of which comes with its number for error messages."""
        parsed = [markup.parse(line, number) if xml else (line, []) for number, line in numbered]
        side = self.run.tokenise([text for text, _ in parsed])
        side = merge(side, _LITERAL)
        for row in np.flatnonzero(side.lengths > MAX_TOKENS).tolist():
            raise InputError(
                f"Line {numbered[row][0]}: {side.lengths[row]:,} tokens, over the limit of "
                f"{MAX_TOKENS:,}. Give a sentence a line."
            )
        instructions = [
            (*_tokens_in(side, row, span.begin, span.end), span.translations)
            for row, (_, given) in enumerate(parsed)
            for span in given
        ]
        analysis = Analysis(Sentences(side.starts, side.words))
        if self.model.needs_trees:
            reading, _ = self._analyser.read(side)
            senses = self._analyser.semantic.senses(reading).labels if self.model.senses else None
            analysis = Analysis(analysis.text, reading.trees, senses)
        return Chunk(side.text, analysis, instructions)

    def decode(self, batch: Batch, weights: Floats, most: int) -> list[Derivations]:
        """Return the `most` best derivations of each sentence under these weights."""
        settings = self.settings
        limits = Limits(settings.beam, settings.pops, settings.distortion)
        return batch.decode(self.model.language_model, weights, settings.system, limits, most)

    def render(self, chunk: Chunk, most: int = 1, xml: Xml = None) -> list[list[Translation]]:
        """Translate an analysed chunk."""
        vocabulary, exclusive = self.model.vocabulary(), xml == "exclusive"
        batch = self.model.prepare(
            chunk.analysis, vocabulary, chunk.instructions, exclusive=exclusive
        )
        return self.written(chunk, batch, vocabulary, most)

    def written(
        self, chunk: Chunk, batch: Batch, vocabulary: Vocabulary, most: int
    ) -> list[list[Translation]]:
        """Decode a chunk whose translation options are collected already, and spell the results."""
        found = zip(chunk.lines, self.decode(batch, self.weights, most), strict=True)
        return [list(self._spelled(line, derivations, vocabulary)) for line, derivations in found]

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
        """Write the system's folder, which `load_system` opens."""
        manifest = {
            "format": FORMAT,
            "signature": self.signature,
            "settings": self.settings.model_dump(),
            "weights": dict(zip(features.NAMES, self.weights.tolist(), strict=True)),
            "tuning": self.tuning,
            "links": self.links,
            "run": asdict(self.run),
        }
        with output.whole(Path(path), KIND, force=force, inputs=self.sources) as folder:
            column_files.save(self.model, folder / _MODEL)
            (folder / SOCIETY_FILE).write_text(self.society_yaml, encoding="utf-8")
            manifest[damage.EXTENTS] = damage.extents(folder, (_MODEL, SOCIETY_FILE))
            (folder / _MANIFEST).write_bytes(orjson.dumps(manifest, option=orjson.OPT_INDENT_2))


def _tokens_in(side: Side, sentence: int, begin: int, end: int) -> tuple[int, int]:
    """Turn character offsets in a sentence into a range of the side's tokens."""
    first = int(side.starts[sentence])
    begins = side.spans[first : side.starts[sentence + 1], 0]
    return first + int(begins.searchsorted(begin)), first + int(begins.searchsorted(end))


def load_system(path: str | Path, *, trust_code: bool = False) -> System:
    """Open a folder that `translate train` wrote.

    Code that the system names, such as a pipeline's folder, is run only with `trust_code`.
    """
    folder, command = Path(path).absolute(), "somagent translate train"
    with damage.manifest_of(path, "translation system", _MANIFEST, [_MODEL], command) as saved:
        damage.check_format(path, saved["format"], FORMAT)
        damage.check_files(folder, (_MODEL, SOCIETY_FILE), saved.get(damage.EXTENTS, {}))
        model = column_files.load(folder / _MODEL)
        if not isinstance(model, TranslationModel):
            raise ValueError(f"{_MODEL} holds no model")
        return System(
            model=model,
            settings=Settings(**saved["settings"]),
            weights=np.array([saved["weights"][name] for name in features.NAMES], np.float32),
            run=Summary(**with_tuples(saved["run"])),
            society_yaml=(folder / SOCIETY_FILE).read_text("utf-8"),
            links=saved["links"],
            tuning=tuple(saved["tuning"]),
            folder=folder,
            trust_code=trust_code,
        )
