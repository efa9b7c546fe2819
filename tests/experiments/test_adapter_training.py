import random

import numpy as np
import pytest
import torch
from tiny_encoders import random_adapter, save_encoder

import somagent
from somagent.corpus import column_files
from somagent.corpus.formats import gold
from somagent.methods.contextual.backends import Arithmetic, EncoderChoice
from somagent.methods.contextual.tuning import Tuning, tune

LEXICON = dict(zip("abcdef", "ghijkl", strict=True))


@pytest.fixture(autouse=True)
def one_thread():
    """Torch's threads spin for each other, which is very slow beside another busy process."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def scrambled_gold(pairs):
    """An invented language pair, whose words only a tuned encoder can pair."""
    generator, lines = random.Random(0), []
    for _ in range(pairs):
        words, order = generator.sample(sorted(LEXICON), 4), generator.sample(range(4), 4)
        target = " ".join(LEXICON[words[i]] for i in order)
        links = " ".join(f"{i}-{j}" for j, i in enumerate(order))
        lines.append(f"{' '.join(words)}\t{target}\t{links}\n")
    return "".join(lines)


@pytest.mark.parametrize("device", ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"])
def test_an_adapter_learns_a_users_gold_and_its_file_serves_a_society(write, tmp_path, device):
    encoder = f"encoder: '{save_encoder(tmp_path / 'encoder')}', layers: [1, 2], device: {device}"
    agents = "  lexical: false\n  cognate: false\n  arbiter: {method: vote}\n"
    society = write("society.yaml", f"extends: fast\nagents:\n{agents}  contextual: {{{encoder}}}")
    pairs, out = write("gold.tsv", scrambled_gold(80)), tmp_path / "adapter.npz"

    report = somagent.train_adapter(pairs, out, society=society, epochs=40)

    assert report.held_out == 16
    assert report.after < 15 < 50 < report.before
    settings = {"agents": {"contextual": {"adapter": out}}}
    run = somagent.align([("a b c", "i g h")], society=society, settings=settings)
    assert set(run[0].words) == {("a", "g"), ("b", "h"), ("c", "i")}


def test_tuning_goes_on_from_the_adapter_that_the_encoder_has(write, tmp_path):
    start = random_adapter(save_encoder(tmp_path / "encoder"))
    choice = EncoderChoice(start.encoder, start.revision, (1, 2), Arithmetic("cpu", False), start)
    pairs = gold.read(write("gold.tsv", scrambled_gold(8)))

    column_files.save(tune(choice, pairs, Tuning(epochs=1, rate=1e-5)), tmp_path / "tuned.npz")

    tuned, weight = column_files.load(tmp_path / "tuned.npz"), np.zeros((32, 32), np.float32)
    for name in start.names:
        assert np.allclose(tuned.merged(name, weight), start.merged(name, weight), atol=0.01)
