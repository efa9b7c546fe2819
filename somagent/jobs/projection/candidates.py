"""The runs of target tokens that may translate a source span, and the features of each."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from somagent.corpus.columns import Array, Flags, Floats, Ints
from somagent.jobs.projection.linked_pairs import TRAITS, LinkedPair, Sentence

Range = tuple[int, int]  # tokens, from the first to the one after the last

_EDGES_TRIED = 7  # So many likely starts are combined with as many likely ends.
_SURE_COPY = 3  # Where a span of so many tokens is copied, nothing else is a candidate.
_LEAST_LINK = 0.02  # A run without a surer cell is a candidate only as a copy, or in brackets.
# A first, rough score finds those edges. A token adds its link to the span, less these costs.
_ENTRY_COST = 0.15
_RIVAL_COST = 0.5  # It pays this share of a stronger link to a token outside the span.
_GAIN_SCALE = 2  # Differences of that score are squashed on this scale.


class Candidates(NamedTuple):
    """Runs of target tokens, with a row of features for each."""

    starts: Ints
    ends: Ints
    names: tuple[str, ...]
    rows: Floats


def find_candidates(pair: LinkedPair, span: Range, within: Range) -> Candidates | None:
    """Describe the likely translations of a source span that lie `within` some target tokens."""
    keeps_brackets = not _divides_brackets(pair.source, *np.array([span]).T)[0]
    links = _token_links(pair, span, ignore_brackets=keeps_brackets)
    rival = np.where(links["outside"] > links["inside"], links["outside"], 0)
    gain = links["inside"] - _ENTRY_COST - _RIVAL_COST * rival
    copies = _copies(pair, span)
    runs = _lying_within(copies, within)
    if not runs or span[1] - span[0] < _SURE_COPY:
        enclosed = [(opening + 1, closing) for opening, closing in pair.target.brackets.items()]
        likely = _likely_runs(pair, span, within, gain, links["inside"])
        runs += _lying_within([*likely, *enclosed], within)
    starts, ends = np.array(sorted(set(runs)), np.int32).reshape(-1, 2).T
    if keeps_brackets:
        whole = ~_divides_brackets(pair.target, starts, ends)
        starts, ends = starts[whole], ends[whole]
    if not len(starts):
        return None
    features = {
        **_link_features(pair, span, links, gain, starts, ends),
        **_form_features(pair, span, copies, starts, ends),
        **_bracket_features(pair, span, links["outside"], starts, ends),
    }
    whole_rows = np.empty((len(starts), len(features)), np.float32)
    for column, values in enumerate(features.values()):  # Some are one number for all runs.
        whole_rows[:, column] = values
    target_tokens = np.hstack([pair.target.traits, np.stack(list(links.values()), axis=1)])
    target_edges = _at_edges(target_tokens, starts, ends)
    source_edges = _at_edges(pair.source.traits, *np.array([span]).T).repeat(len(starts), axis=0)
    names = (*features, *_edge_names("target", (*TRAITS, *links)), *_edge_names("source", TRAITS))
    return Candidates(starts, ends, names, np.hstack([whole_rows, target_edges, source_edges]))


def _lying_within(runs: list[Range], within: Range) -> list[Range]:
    return [(start, end) for start, end in runs if within[0] <= start < end <= within[1]]


def _token_links(pair: LinkedPair, span: Range, *, ignore_brackets: bool) -> dict[str, Floats]:
    """Tell how each target token is linked to the source span, and to the rest of the source."""
    start, end = span
    links = {}
    for prefix, matrix in (("", pair.confidence), ("similar ", pair.similarity)):
        inside = matrix[start:end]
        is_best = inside >= inside.max(axis=1, keepdims=True)
        links[f"{prefix}inside"] = inside.max(axis=0)
        links[f"{prefix}outside"] = np.delete(matrix, slice(start, end), 0).max(axis=0, initial=0)
        links[f"{prefix}first choice"] = (inside * is_best).max(axis=0)
    inside_words = set(pair.source.folded[start:end])
    outside_words = set(pair.source.folded) - inside_words
    for name, words in (("copied inside", inside_words), ("copied outside", outside_words)):
        links[name] = np.array([word in words for word in pair.target.folded], np.float32)
    if ignore_brackets:  # Aligners attach the marks that a translator adds to any word nearby.
        is_word = 1 - pair.target.trait("opens") - pair.target.trait("closes")
        return {name: values * is_word for name, values in links.items()}
    return links


def _likely_runs(
    pair: LinkedPair, span: Range, within: Range, gain: Floats, inside: Floats
) -> list[Range]:
    """Combine the starts and the ends of the runs that gain most.

    Where the span begins or ends a sentence, the edges of the target's sentences are tried too.
    """
    low, high = within
    totals = _running_total(gain[low:high])
    best_from = np.maximum.accumulate(totals[:0:-1])[::-1] - totals[:-1]
    best_up_to = totals[1:] - np.minimum.accumulate(totals[:-1])
    starts = set((low + np.argsort(-best_from, kind="stable")[:_EDGES_TRIED]).tolist())
    ends = set((low + 1 + np.argsort(-best_up_to, kind="stable")[:_EDGES_TRIED]).tolist())
    source_breaks, target_breaks = _sentence_breaks(pair.source), _sentence_breaks(pair.target)
    if span[0] in source_breaks:
        starts.add(max(edge for edge in target_breaks if edge <= low + best_from.argmax()))
    if span[1] in source_breaks:
        ends.add(min(edge for edge in target_breaks if edge > low + best_up_to.argmax()))
    linked = _running_total(inside > _LEAST_LINK).tolist()
    return [(start, end) for start in starts for end in ends if linked[end] > linked[start]]


def _sentence_breaks(sentence: Sentence) -> set[int]:
    return {0, *(np.flatnonzero(sentence.trait("stop")) + 1).tolist(), len(sentence.words)}


def _copies(pair: LinkedPair, span: Range) -> list[Range]:
    """Find the span's very words in the target."""
    wanted, words = pair.source.folded[slice(*span)], pair.target.folded
    runs = ((start, start + len(wanted)) for start, word in enumerate(words) if word == wanted[0])
    return [run for run in runs if words[slice(*run)] == wanted]


def _divides_brackets(sentence: Sentence, starts: Ints, ends: Ints) -> Flags:
    """Tell which runs hold a bracket or quotation mark without its partner."""
    marks = np.array(list(sentence.brackets.items()), np.int32).reshape(-1, 2, 1)
    is_held = (starts <= marks) & (marks < ends)
    divides: Flags = (is_held[:, 0] != is_held[:, 1]).any(axis=0)
    return divides


def _link_features(
    pair: LinkedPair, span: Range, links: dict[str, Floats], gain: Floats, starts: Ints, ends: Ints
) -> dict[str, Floats]:
    """Describe how well the links of each run and those of the source span cover each other."""

    def total(values: Floats) -> Floats:
        return _totals(values, starts, ends)

    features: dict[str, Any] = {
        "gain lost": np.tanh((total(gain).max() - total(gain)) / _GAIN_SCALE)
    }
    for name, values in links.items():
        features[f"mean {name}"] = total(values) / (ends - starts)
        if name.endswith("outside"):
            features[f"total {name}"] = np.log1p(total(values))
        else:
            features[f"missed {name}"] = np.log1p(np.maximum(values.sum() - total(values), 0))
    is_in_run = (starts[:, None] <= np.arange(len(gain))) & (np.arange(len(gain)) < ends[:, None])
    covered = np.minimum(is_in_run @ pair.confidence[slice(*span)].T, 1)  # (runs, source tokens)
    features["mean covered"], features["least covered"] = covered.mean(axis=1), covered.min(axis=1)
    features["pair's confidence"] = pair.confidence.max(axis=1).mean()
    features["span's confidence"] = pair.confidence[slice(*span)].max(axis=1).mean()
    features["has encoder"] = np.float32(pair.similarity.any())
    return features


def _form_features(
    pair: LinkedPair, span: Range, copies: list[Range], starts: Ints, ends: Ints
) -> dict[str, Any]:
    """Compare each run with the source span in length and spelling."""
    source, target, (start, end) = pair.source, pair.target, span
    runs = list(zip(starts.tolist(), ends.tolist(), strict=True))
    source_letters, target_letters = (
        np.array([len(word) for word in sentence.words], np.float32) for sentence in pair[:2]
    )
    source_share = source_letters[start:end].sum() / source_letters.sum()
    length_ratio = np.log(
        _totals(target_letters, starts, ends) / target_letters.sum() / source_share
    )
    features = {
        "tokens": np.log(ends - starts),
        "source tokens": np.log(end - start),
        "as many tokens": ends - starts == end - start,
        "longer": np.maximum(length_ratio, 0),
        "shorter": np.maximum(-length_ratio, 0),
        "copy": np.array([run in copies for run in runs]),
        "has copy": bool(copies),
        "capitals in target": target.trait("capital").mean(),
        "capitals in source": np.delete(source.trait("capital"), slice(*span)).sum()
        / len(source.words),
    }
    for name in ("capital", "digit", "punctuation", "stop", "opens"):
        in_run, in_span = _totals(target.trait(name), starts, ends), source.trait(name)[start:end]
        features[f"more {name}"] = np.tanh(in_run - in_span.sum())
        features[f"source mean {name}"] = in_span.mean()
    return features


def _bracket_features(
    pair: LinkedPair, span: Range, outside: Floats, starts: Ints, ends: Ints
) -> dict[str, Any]:
    """Tell whether each run fills the brackets round it, and whether the source has any too.

    Brackets that only the translation has mostly hold a whole name, unless other words of the
    source are linked into them.
    """
    is_inside, is_filling = np.zeros((2, len(starts)), np.bool_)
    rest_outside = np.zeros(len(starts), np.float32)
    for opening, closing in sorted(pair.target.brackets.items()):  # The innermost pair comes last.
        held = (opening < starts) & (ends <= closing)
        is_inside |= held
        is_filling |= (starts == opening + 1) & (ends == closing)
        rest_outside[held] = (outside[opening:closing].sum() - _totals(outside, starts, ends))[held]
    in_source = any(a < span[0] and span[1] <= b for a, b in pair.source.brackets.items())
    is_part = is_inside & ~is_filling
    return {
        "source enclosed": pair.source.is_enclosed(*span),
        "source in brackets": in_source,
        "enclosed": is_filling,
        "part of enclosed": is_part,
        "part of added brackets": is_part * (not in_source) * np.maximum(1 - rest_outside, 0),
    }


def _at_edges(tokens: Floats, starts: Ints, ends: Ints) -> Floats:
    """Put the rows of the tokens before, first in, last in and after each run side by side.

    Each row gains a last column, which is set where the sentence has no such token.
    """
    padded = np.zeros((len(tokens) + 2, tokens.shape[1] + 1), np.float32)
    padded[1:-1, :-1], padded[[0, -1], -1] = tokens, 1
    return np.hstack([padded[starts], padded[starts + 1], padded[ends], padded[ends + 1]])


@cache
def _edge_names(side: str, columns: tuple[str, ...]) -> tuple[str, ...]:
    places = ("before", "first", "last", "after")
    return tuple(f"{side} {place}: {name}" for place in places for name in (*columns, "absent"))


def _running_total(values: Array) -> Floats:
    """Return the sum of the values before each position, and then that of them all."""
    totals: Array = np.zeros(len(values) + 1)
    totals[1:] = values.cumsum(dtype=np.float32)
    return totals


def _totals(values: Floats, starts: Ints, ends: Ints) -> Floats:
    running = _running_total(values)
    totals: Floats = running[ends] - running[starts]
    return totals
