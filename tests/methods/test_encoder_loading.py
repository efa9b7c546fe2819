"""An encoder is loaded whole, at a known revision, or refused with the cause."""

import shutil
from dataclasses import replace

import huggingface_hub
import pytest
import transformers

import somagent
from somagent.errors import ConfigError
from somagent.methods.contextual.loading import PINNED_REVISIONS, exact_revision, usable_device
from somagent.runtime.config import load_society

PAIRS = [("a b c", "c b a")]
OLD_COMMIT, NEW_COMMIT = "1" * 40, "2" * 40


def save_encoder(folder, seed=0):
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"abcdefghijklm"]
    vocabulary = {word: number for number, word in enumerate(words)}
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    sizes = {"hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.BertConfig(vocab_size=len(words), num_hidden_layers=2, **sizes)
    transformers.set_seed(seed)
    transformers.BertModel(config).save_pretrained(folder)
    return folder


def align(encoder, **settings):
    contextual = {"encoder": str(encoder), "layers": [2], **settings}
    return somagent.align(PAIRS, society="fast", settings={"agents": {"contextual": contextual}})


@pytest.fixture
def cached_model(tmp_path, monkeypatch):
    """Returns a model's name, and its folder in a hub cache that cannot reach the hub."""
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    folder = tmp_path / f"models--tests--{tmp_path.name}"
    save_encoder(folder / "snapshots" / OLD_COMMIT)
    (folder / "refs").mkdir()
    (folder / "refs" / "main").write_text(OLD_COMMIT)
    return f"tests/{tmp_path.name}", folder


@pytest.mark.parametrize(
    "lost", ["tokenizer*", "tokenizer.json", "tokenizer_config.json", "model*"]
)
def test_a_cache_that_lacks_files_is_refused(cached_model, lost):
    name, folder = cached_model
    for path in (folder / "snapshots" / OLD_COMMIT).glob(lost):
        path.unlink()
    with pytest.raises(ConfigError, match=f"hf download {name} --revision {OLD_COMMIT}"):
        align(name)


def test_a_saved_run_keeps_its_revision_when_main_moves_on(cached_model):
    name, folder = cached_model
    run = align(name)
    assert f"encoder revision:{OLD_COMMIT}" in run.summary.signature
    save_encoder(folder / "snapshots" / NEW_COMMIT, seed=1)
    (folder / "refs" / "main").write_text(NEW_COMMIT)
    assert NEW_COMMIT in align(name).summary.signature
    assert list(align(name, revision=OLD_COMMIT)) == list(run) != list(align(name))
    assert somagent.align(PAIRS, model=run).summary.signature == run.summary.signature


def test_a_run_that_signed_no_revision_still_aligns(cached_model):
    run = align(cached_model[0])
    resources = {key: run.summary.resources[key] for key in ("encoder", "arithmetic")}
    society = run.society_yaml.replace("    revision: null\n", "")
    assert "revision" not in society.replace(cached_model[0], "")
    stored = replace(run, summary=replace(run.summary, resources=resources), society_yaml=society)
    assert somagent.align(PAIRS, model=stored).links() == run.links()


@pytest.mark.parametrize("society", ["contextual", "best"])
def test_the_shipped_encoders_are_pinned(cached_model, tmp_path, society):
    name = load_society(society).agents["contextual"].settings.encoder
    folder = shutil.move(cached_model[1], tmp_path / f"models--{name.replace('/', '--')}")
    save_encoder(folder / "snapshots" / PINNED_REVISIONS[name])
    assert exact_revision(name, None) == PINNED_REVISIONS[name]
    assert exact_revision(name, "main") == OLD_COMMIT


def test_a_folder_is_signed_by_its_content(tmp_path):
    run = align(folder := save_encoder(tmp_path / "encoder"))
    copy = shutil.copytree(folder, tmp_path / "copy")
    assert exact_revision(str(copy), None) == run.summary.resources["encoder revision"]
    save_encoder(folder, seed=1)
    assert align(folder).summary.signature != run.summary.signature
    with pytest.raises(ConfigError, match="have changed since the run was made"):
        somagent.align(PAIRS, model=run)
    with pytest.raises(ConfigError, match="a folder, which has no revisions"):
        align(folder, revision="main")


def test_an_incomplete_folder_is_refused(tmp_path):
    config = save_encoder(tmp_path) / "config.json"
    config.write_text(
        config.read_text().replace('"num_hidden_layers": 2', '"num_hidden_layers": 3')
    )
    with pytest.raises(ConfigError, match="its weights lack encoder.layer.2"):
        align(tmp_path, layers=[3])
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(ConfigError, match="Cannot load the encoder"):
        align(tmp_path)
    (tmp_path / "tokenizer.json").unlink()
    with pytest.raises(ConfigError, match="vocabulary is missing"):
        align(tmp_path)


@pytest.mark.parametrize(
    ("kind", "message"), [("t5", "is an encoder-decoder model"), ("vit", "is not a text encoder")]
)
def test_other_kinds_of_model_are_refused(tmp_path, kind, message):
    transformers.AutoConfig.for_model(kind).save_pretrained(tmp_path)
    with pytest.raises(ConfigError, match=message):
        align(tmp_path)


@pytest.mark.parametrize("device", ["cuda:99", "cuda:007", "mps"])
def test_a_missing_device_is_named(device):
    if device == "mps" and transformers.utils.is_torch_mps_available():
        pytest.skip("this machine has that device")
    with pytest.raises(ConfigError, match=f"cannot use the device '{device}' here"):
        usable_device(device)
