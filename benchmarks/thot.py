"""SIL's Thot as a peer: trained by its own toolkit, on our tokens, and tuned on our tuning set."""

import json
import time
from pathlib import Path

from benchmarks.data import Pairs


def train(training: Pairs, tuning: Pairs, folder: Path):
    """Returns the function that translates token lines, and gives the seconds that it took."""
    from machine.corpora import DictionaryTextCorpus as Corpus
    from machine.corpora import MemoryText, TextRow
    from machine.translation.thot import (
        ThotSmtModelTrainer,
        ThotSmtParameters,
        ThotWordAlignmentModelType,
    )
    from machine.translation.thot.thot_utils import load_smt_decoder, load_smt_model

    class Trainer(ThotSmtModelTrainer):
        def _tune_translation_model(self, table, model, _source, _target, progress):
            sides = ([pair[side].split() for pair in tuning] for side in (0, 1))
            super()._tune_translation_model(table, model, *sides, progress)

    source, target = (
        Corpus(
            MemoryText(
                "text", [TextRow("text", n, [pair[side]]) for n, pair in enumerate(training)]
            )
        )
        for side in (0, 1)
    )
    parameters = ThotSmtParameters(str(folder / "tm" / "src_trg"), str(folder / "lm" / "trg.lm"))
    if not (weights := folder / "thot.json").exists():  # training takes half an hour
        with Trainer("fast_align", source.align_rows(target), parameters) as trainer:
            trainer.train()
            trainer.save()
        weights.write_text(json.dumps(trainer.parameters.model_weights))
    parameters.model_weights = json.loads(weights.read_text())
    model = load_smt_model(ThotWordAlignmentModelType.FAST_ALIGN, parameters)
    decoder = load_smt_decoder(model, parameters)

    def translate(lines: list[str]) -> tuple[list[list[str]], float]:
        began = time.perf_counter()
        found = decoder.translate_batch(lines)  # on all cores
        return [list(result.target) for result in found], time.perf_counter() - began

    translate.model = model  # the decoder does not keep it alive
    return translate
