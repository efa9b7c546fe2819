"""Seeding faults into clean pairs, to fit and measure `filter` and `check`."""

import random
import re
import zlib
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.data import Pairs
from somagent.corpus.code import TAG_KINDS, find_code
from somagent.corpus.reading import Reader
from somagent.corpus.segments import Marked
from somagent.corpus.tokenise import is_unspaced, tokenise

BLOCK = 60  # A misaligned pair gets the target of another in its block, which may share its topic.
CHECK_FAULTS = ("listed term", "memory's term", "number", "placeholder", "tag", "omitted", "added")
CHECK_FAULTS += ("negation",)
# A source that changed after it was translated leaves a fault in a target that still reads well.
STALE_FAULTS = ("word new in the source", "word gone from the source")
# For each fault, the side that is edited, and whether a word is put in.
WORD_EDITS = {"omitted": (1, False), "added": (1, True)}
WORD_EDITS |= dict(zip(STALE_FAULTS, ((0, True), (0, False)), strict=True))
_LEAST_USES, _CONSISTENT = 8, 0.9  # A term has so many segments, and one translation in this share.
# How each language's commonest negations are undone. This is written apart from the product's list.
_UNDONE = {
    "de": [(r" nicht\b", ""), (r"\bkein(e[mnrs]?)?\b", r"ein\1")],
    "es": [(r"\b[Nn]o (?=\w)", "")],
    "fr": [(r"\bn(?:e |['’])([\w ’']{1,25}?) pas\b", r"\1")],
    "it": [(r"\b[Nn]on ", "")],
    "pt": [(r"\b[Nn]ão ", "")],
    "nl": [(r" niet\b", ""), (r"\bgeen\b", "een")],
    "sv": [(r" inte\b", "")],
    "pl": [(r"\b[Nn]ie ", "")],
    "cs": [(r"\b[Nn]e(lze|byl|m[áů])", r"\1"), (r"\bnení\b", "je")],
    "ru": [(r"\b[Нн]е ", "")],
    "tr": [(r" değil(dir)?\b", ""), (r"[ae]?maz\b", "abilir"), (r"amadı\b", "dı")],
    "ja": [("ませんでした", "ました"), ("ません", "ます")],
    "zh": [("[无无]法", "可以"), ("不(?=[能是会可存支允])|没(?=有)", "")],
}


def catalogues(folder: Path, projects, language: str) -> Pairs:
    """The translated entries of some projects' PO or MO files, with each source once."""
    locales = {"zh": ("zh_Hans", "zh_CN"), "pt": ("pt_BR",)}.get(language, (language,))
    locales += (f"{language}_{language.upper()}",)
    pairs = {}
    for project in projects:
        for path in sorted(folder.glob(f"{project}/**/*.po")) or sorted(
            folder.glob(f"{project}/**/*.mo")
        ):
            if path.parent.parent.name in locales:
                for source, target in Reader(skip_bad=True).pairs(path):
                    if target.strip():
                        pairs.setdefault(str(source), (source, target))
    return list(pairs.values())


def misaligned(pairs: Pairs, chosen, chance: random.Random) -> dict:
    """Give each chosen pair another's target: a neighbour's, one of similar length, or any."""
    blocks = defaultdict(list)
    for number in sorted(chosen):
        blocks[number // BLOCK].append(number)
    spoiled = {}
    for block, numbers in blocks.items():
        way = chance.choice(("neighbour", "length", "any"))
        if way == "length":
            numbers.sort(key=lambda number: len(pairs[number][1]))
        elif way == "any":
            chance.shuffle(numbers)
        donors = [*numbers[1:], numbers[0]]
        if len(numbers) == 1:
            others = range(block * BLOCK, min((block + 1) * BLOCK, len(pairs)))
            donors = [chance.choice([n for n in others if n != numbers[0]] or [0])]
        spoiled |= {n: (pairs[n][0], pairs[d][1]) for n, d in zip(numbers, donors, strict=True)}
    return spoiled


def truncated(pair: tuple[str, str]) -> tuple[str, str] | None:
    """Keep the first 30 to 70% of one side. A pair is always cut in the same way."""
    chance = random.Random(zlib.crc32(pair[0].encode()))
    side = chance.randrange(2)
    ends = tokenise([pair[side]]).spans[:, 1]
    if len(ends) < 8:
        return None
    cut = pair[side][: ends[int(len(ends) * chance.uniform(0.3, 0.7)) - 1]]
    return (pair[0], cut) if side else (cut, pair[1])


def repunctuated(pair: tuple[str, str]) -> tuple[str, str]:
    """Now and then drop a side's full stop or give it one, so that this alone shows no cut."""
    chance, sides = random.Random(zlib.crc32(pair[1].encode())), list(pair)
    side = chance.randrange(2)
    bare = sides[side].rstrip(" .。।")
    if bare == sides[side] and chance.random() < 0.4:
        sides[side] += " ."
    elif bare and chance.random() < 0.12:
        sides[side] = bare
    return sides[0], sides[1]


def _outside_code(pattern: str, text: str) -> list[re.Match]:
    codes = find_code(text)
    return [
        match
        for match in re.finditer(pattern, text)
        if not any(code.start < match.end() and match.start() < code.end for code in codes)
    ]


def _replaced(text: str, start: int, end: int, new: str) -> str:
    return re.sub("  +", " ", text[:start] + new + text[end:]).strip()


def changed_number(source: str, target: str, chance: random.Random) -> str | None:
    """Change one digit of a number that both sides have."""
    shared = {match[0] for match in _outside_code(r"\d+", source)}
    if not (numbers := [m for m in _outside_code(r"\d+", target) if m[0] in shared]):
        return None
    at = chance.randrange(*chance.choice(numbers).span())
    digit = chance.choice([digit for digit in "123456789" if int(digit) != int(target[at])])
    return target[:at] + digit + target[at + 1 :]


def broken_code(target: str, kinds, chance: random.Random) -> str | None:
    """Drop a piece of code of one of these kinds or, a third of the time, misspell its name."""
    if not (codes := [code for code in find_code(target) if code.kind in kinds]):
        return None
    code = chance.choice(codes)
    new = re.sub(r"([A-Za-z]{2,})", r"\1x", code.text, count=1) if chance.random() < 1 / 3 else ""
    return _replaced(target, code.start, code.end, "" if new == code.text else new) or None


class Catalogue:
    """A clean catalogue, with what is needed to spoil it. None of it comes from an aligner."""

    def __init__(self, pairs: Pairs, language: str) -> None:
        self.pairs, self.language = pairs, language
        self.words = [
            _content_words([pair[side] for pair in pairs], code)
            for side, code in enumerate(("en", language))
        ]
        self.all_words = [[word for words in side for word, _, _ in words] for side in self.words]
        # A segment that departs from the list is no false alarm, so the catalogue must keep to it.
        self.listed = dict(self._consistent_terms(1)[::2])
        self.unlisted = {
            s: t for s, t in self._consistent_terms(_CONSISTENT) if s not in self.listed
        }

    def _consistent_terms(self, share: float) -> Pairs:
        """The words that have one word, or a form of it, in this share of their translations."""
        uses, frequency = defaultdict(list), Counter()
        for number, (source, target) in enumerate(zip(*self.words, strict=True)):
            frequency.update({word.lower() for word, _, _ in target})
            for word in {word.lower() for word, _, _ in source}:
                uses[word].append(number)
        terms = []
        for term, numbers in sorted(uses.items()):
            together = Counter(
                word
                for n in numbers
                for word in sorted({w.lower() for w, _, _ in self.words[1][n]})
            )
            if len(numbers) < _LEAST_USES or not together or term.removesuffix("s") + "s" == term:
                continue
            best = max(together, key=lambda w: together[w] / (frequency[w] + len(numbers)))
            has_it = sum(_root(best) in self.pairs[n][1].lower() for n in numbers)
            if has_it >= share * len(numbers) and 3 * together[best] >= frequency[best]:
                terms.append((term, best))
        return terms

    def spoil(self, number: int, fault: str, chance: random.Random):
        """Return the spoiled side of a segment, its new text, and the offset of a faulty word."""
        source, target = self.pairs[number]
        if fault in ("listed term", "memory's term"):
            terms = self.listed if fault == "listed term" else self.unlisted
            return self._other_term(number, terms, chance)
        if fault in WORD_EDITS:
            return self._other_words(number, *WORD_EDITS[fault], chance)
        if fault == "number":
            new = changed_number(source, target, chance)
        elif fault == "negation":
            new = self._affirmed(source, target)
        else:
            new = broken_code(target, TAG_KINDS if fault == "tag" else ("placeholder",), chance)
        return new and (1, new, None)

    def _other_term(self, number: int, terms: dict, chance: random.Random):
        """Put another word of the catalogue in place of a term's one translation."""
        target = self.pairs[number][1]
        for term in (word.lower() for word, _, _ in self.words[0][number]):
            if term in terms and target.lower().count(root := _root(terms[term])) == 1:
                for word, start, end in self.words[1][number]:
                    other = chance.choice(self.all_words[1])
                    if word.lower().startswith(root) and root not in other.lower():
                        return 1, _replaced(target, start, end, other), start
        return None

    def _other_words(self, number: int, side: int, inserts: bool, chance: random.Random):
        """Drop one content word of a side, or put one of the catalogue's before it."""
        text, words = self.pairs[number][side], self.words[side][number]
        if len(words) < 2:
            return None
        word, start, end = chance.choice(words)
        if not inserts:
            return side, _replaced(text, start, end, ""), start
        other = chance.choice(self.all_words[side]) + ("" if is_unspaced(word) else " ")
        return side, text[:start] + other + text[start:], start

    def _affirmed(self, source: str, target: str) -> str | None:
        if re.search(r"(?i)\b(not|no|cannot|never)\b|n['’]t", source):
            for pattern, new in _UNDONE[self.language]:
                if len(re.findall(pattern, target)) == 1:
                    return re.sub(pattern, new, target)
        return None

    def seeded(self, faults, each: int, chance: random.Random):
        """Seed up to `each` of every fault. Return the pairs, and the faults with their places."""
        pairs, seeded = list(self.pairs), {}
        for fault in sorted(faults, key=lambda fault: fault not in ("tag", "number")):
            count = 0
            for number in chance.sample(range(len(pairs)), len(pairs)):
                if number not in seeded and (spoiled := self.spoil(number, fault, chance)):
                    side, text, offset = spoiled
                    pair = list(pairs[number])
                    pair[side] = Marked(text, pair[side].id)
                    pairs[number], seeded[number] = tuple(pair), (fault, offset)
                    if (count := count + 1) == each:
                        break
        return pairs, seeded


def _root(word: str) -> str:
    return word[: max(len(word) - 2, 4)]


def _content_words(texts, language: str) -> list:
    """Each text's words that are not on spaCy's list of stop words, with their offsets."""
    from spacy.util import get_lang_class

    stop_words, side = get_lang_class(language).Defaults.stop_words, tokenise(list(map(str, texts)))
    words = zip(side.words.tolist(), *side.spans.T.tolist(), strict=True)
    return [
        [(word, start, end) for word, start, end in sentence if _is_content(word, stop_words)]
        for sentence in side.split(list(words))
    ]


def _is_content(word: str, stop_words) -> bool:
    if not word.isalpha() or word.lower() in stop_words:
        return False
    if is_unspaced(word):  # Japanese writes its endings and particles in hiragana.
        return len(word) >= 2 and not re.fullmatch("[ぁ-ゟ]+", word)
    return len(word) >= 4
