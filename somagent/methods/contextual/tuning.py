"""Training an adapter on word links (the `neural` extra).

In each compared layer and in both directions, a linked subword should choose its partners in the
softmax over its cosines. An unlinked word has no loss, so gold of any convention can be mixed.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch

from somagent.corpus.columns import Ints, owners_of
from somagent.corpus.formats.gold import GoldPair
from somagent.corpus.tokenise import tokenise
from somagent.errors import InputError
from somagent.methods.contextual.adapter import Adapter
from somagent.methods.contextual.backends import EncoderChoice, load_tokeniser
from somagent.methods.contextual.matrices import INVERSE_TEMPERATURE
from somagent.methods.contextual.subwords import Subwords, Tokeniser
from somagent.methods.contextual.torch_backend import load_pretrained

_MOST_SUBWORDS = 120  # A pair with a longer side costs much, and teaches no more.
_SORTED_BATCHES = 12  # So many batches at a time are sorted by length, so that little is padding.
_WARM_UP = 0.06  # The learning rate rises for this share of the steps, and then falls to zero.
_SINGLY = 0.3  # The loss on each sure partner has this weight beside that on all partners together.
_RULED_OUT = -1e4  # A score this low has no share in a softmax.
_POSSIBLE, _SURE = 1, 2  # These mark the links in a pair's matrix.


@dataclass(frozen=True)
class Tuning:
    """How an adapter is trained."""

    rank: int = 24  # An adapter that is trained further keeps its own rank.
    epochs: int = 3
    batch: int = 32  # pairs
    rate: float = 2e-3
    seed: int = 0


class _Example(NamedTuple):
    source: Subwords
    target: Subwords
    gold: GoldPair

    @property
    def length(self) -> int:
        return max(len(self.source.ids), len(self.target.ids))


class _LowRankChange(torch.nn.Module):
    """It adds the product of two thin matrices to a layer's weight. At first that is zero."""

    def __init__(self, linear: torch.nn.Linear, rank: int) -> None:
        super().__init__()
        spread = (3 * linear.in_features) ** -0.5  # Torch starts a linear layer with this.
        self.down = torch.nn.Parameter(spread * torch.randn(rank, linear.in_features))
        self.up = torch.nn.Parameter(torch.zeros(linear.out_features, rank))
        linear.register_forward_hook(self._add_to_output)

    def _add_to_output(
        self, _: torch.nn.Module, inputs: tuple[torch.Tensor], output: torch.Tensor
    ) -> torch.Tensor:
        return output + inputs[0] @ self.down.T @ self.up.T


def tune(
    choice: EncoderChoice,
    gold: Sequence[GoldPair],
    tuning: Tuning,
    report: Callable[[int, int], None] = lambda done, steps: None,
) -> Adapter:
    """Train an adapter for an encoder's chosen layers, from the one that it has, if any."""
    tokeniser, device = load_tokeniser(choice.name, choice.revision), choice.arithmetic.device
    batches = _batches(_examples(gold, tokeniser), tuning)
    torch.manual_seed(tuning.seed)
    model = load_pretrained(choice.name, choice.revision, max(choice.layers))
    changes = _add_changes(model, choice.adapter, tuning.rank)
    model.to(device)  # It stays in evaluation mode, since dropout costs time and gains nothing.
    trained = list(torch.nn.ModuleList(changes.values()).to(device).parameters())
    optimiser, steps = torch.optim.AdamW(trained), len(batches)
    for step, batch in enumerate(batches):
        rising, falling = (step + 1) / (_WARM_UP * steps), 1 - step / steps
        optimiser.param_groups[0]["lr"] = tuning.rate * min(rising, falling)
        optimiser.zero_grad()
        torch.autograd.backward(_loss(model, choice.layers, batch, tokeniser))
        torch.nn.utils.clip_grad_norm_(trained, 1)
        optimiser.step()
        report(step + 1, steps)
    down = tuple(change.down.half().numpy(force=True) for change in changes.values())
    up = tuple(change.up.half().numpy(force=True) for change in changes.values())
    return Adapter(choice.name, choice.revision, choice.layers, tuple(changes), down, up)


def _add_changes(model: Any, start: Adapter | None, rank: int) -> dict[str, _LowRankChange]:
    """Freeze the model, and give each linear layer a change. They are returned by weight's name."""
    model.requires_grad_(False)
    changes = {}
    for name, linear in list(model.named_modules()):
        if isinstance(linear, torch.nn.Linear) and not name.startswith("pooler"):
            change = changes[f"{name}.weight"] = _LowRankChange(linear, rank)
            if start and f"{name}.weight" in start.names:
                number = start.names.index(f"{name}.weight")
                change.down.data = torch.tensor(start.down[number], dtype=torch.float32)
                change.up.data = torch.tensor(start.up[number], dtype=torch.float32)
    return changes


def _examples(gold: Sequence[GoldPair], tokeniser: Tokeniser) -> list[_Example]:
    linked = [pair for pair in gold if pair.sure]
    texts = [pair.text or ("", "") for pair in linked]
    sides = (tokenise([text[side] for text in texts], tokenized=True) for side in (0, 1))
    source, target = map(tokeniser.split, sides)
    examples = [
        e for e in map(_Example, source, target, linked, strict=True) if e.length <= _MOST_SUBWORDS
    ]
    if not examples:
        raise InputError(
            f"The gold has no linked pair of at most {_MOST_SUBWORDS} subwords a side. "
            "Split its pairs into sentences."
        )
    return examples


def _batches(examples: list[_Example], tuning: Tuning) -> list[list[_Example]]:
    """Return the batches of all the epochs, in random order within each."""
    random, size = np.random.default_rng(tuning.seed), tuning.batch
    batches = []
    for _ in range(tuning.epochs):
        shuffled, epoch = [examples[n] for n in random.permutation(len(examples))], []
        for first in range(0, len(shuffled), size * _SORTED_BATCHES):
            part = sorted(shuffled[first : first + size * _SORTED_BATCHES], key=lambda e: e.length)
            epoch += [part[n : n + size] for n in range(0, len(part), size)]
        batches += [epoch[n] for n in random.permutation(len(epoch))]
    return batches


def _as_arrays(batch: list[_Example], tokeniser: Tokeniser) -> tuple[Ints, Ints, Ints]:
    """Return the ids (2, pairs, length), the size of each sentence (2, pairs), and the links
    between subwords (pairs, longest, longest), where `longest` leaves out the special tokens."""
    longest = max(example.length for example in batch)
    length = len(tokeniser.prefix) + longest + len(tokeniser.suffix)
    ids = np.full((2, len(batch), length), tokeniser.padding)
    sizes = np.zeros((2, len(batch)), int)
    links = np.zeros((len(batch), longest, longest), np.int8)
    for pair, (source, target, gold) in enumerate(batch):
        for side, subwords in enumerate((source, target)):
            framed = [*tokeniser.prefix, *subwords.ids, *tokeniser.suffix]
            ids[side, pair, : len(framed)], sizes[side, pair] = framed, len(subwords.ids)
        between_words = np.zeros((len(source.starts), len(target.starts)), np.int8)
        between_words[tuple(np.transpose(list(gold.possible)))] = _POSSIBLE
        between_words[tuple(np.transpose(list(gold.sure)))] = _SURE
        words = np.ix_(owners_of(source.starts), owners_of(target.starts))
        links[pair, : len(source.ids), : len(target.ids)] = between_words[words]
    return ids, sizes, links


def _loss(
    model: Any, layers: Sequence[int], batch: list[_Example], tokeniser: Tokeniser
) -> torch.Tensor:
    ids, sizes, links = (torch.tensor(a, device=model.device) for a in _as_arrays(batch, tokeniser))
    first, longest = len(tokeniser.prefix), links.shape[-1]
    places = torch.arange(ids.shape[-1], device=model.device)
    is_read = places < sizes[..., None] + first + len(tokeniser.suffix)
    with torch.autocast(model.device.type, torch.bfloat16, _has_bfloat16(model.device)):
        states = model(
            input_ids=ids.flatten(0, 1),
            attention_mask=is_read.flatten(0, 1),
            output_hidden_states=True,
        ).hidden_states
    vectors = torch.stack([states[layer][:, first : first + longest].float() for layer in layers])
    source, target = torch.nn.functional.normalize(vectors, dim=-1).chunk(2, dim=1)
    is_source, is_target = places[:longest] < sizes[..., None]
    is_cell = is_source[:, :, None] & is_target[:, None, :]
    scores = (INVERSE_TEMPERATURE * source @ target.mT).masked_fill(~is_cell, _RULED_OUT)
    return _loss_of_choices(scores, links) + _loss_of_choices(scores.mT, links.mT)


def _has_bfloat16(device: torch.device) -> bool:
    """Tell whether a device multiplies in that type natively, which halves the time or better."""
    if device.type == "cpu":
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def _loss_of_choices(scores: torch.Tensor, links: torch.Tensor) -> torch.Tensor:
    """The mean loss of the linked rows. `scores` are (layers, pairs, rows, columns)."""
    log_shares = scores.log_softmax(dim=-1)
    is_partner, is_sure = links >= _POSSIBLE, links == _SURE
    together = log_shares.masked_fill(~is_partner, _RULED_OUT).logsumexp(dim=-1)
    singly = (log_shares * is_sure).sum(dim=-1) / is_sure.sum(dim=-1).clamp(min=1)
    is_linked = is_partner.any(dim=-1)
    return -((together + _SINGLY * singly).mean(dim=0) * is_linked).sum() / is_linked.sum()
