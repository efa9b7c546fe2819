"""An encoder is loaded whole, at a known revision, or refused with the cause."""

import json
import shutil
import sys
from dataclasses import replace

import huggingface_hub.constants
import pytest
from tiny_encoders import random_adapter, save_encoder

import somagent
from somagent.agents import contextual
from somagent.blackboard import topics
from somagent.corpus import column_files
from somagent.corpus.links import Cells
from somagent.errors import ConfigError, RunError
from somagent.methods.contextual.loading import PINNED_REVISIONS, exact_revision
from somagent.runtime.config import load_society

PAIRS = [("a b c", "c b a")]
OLD_COMMIT, NEW_COMMIT = "1" * 40, "2" * 40


def align(encoder, out=None, **settings):
    agents = {"contextual": {"encoder": str(encoder), "layers": [2], **settings}}
    return somagent.align(PAIRS, society="fast", settings={"agents": agents}, out=out)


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


@pytest.mark.parametrize("lost", ["tokenizer.json", "model*"])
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
    (tmp_path / "config.json").write_text(f'{{"model_type": "{kind}"}}')
    with pytest.raises(ConfigError, match=message):
        align(tmp_path)


@pytest.mark.parametrize("device", ["cuda:99", "cuda:007", "mps"])
def test_a_missing_device_is_named(tmp_path, device):
    if device == "mps" and sys.platform == "darwin":
        pytest.skip("this machine may have that device")
    with pytest.raises(ConfigError, match=f"cannot use the device '{device}' here"):
        align(save_encoder(tmp_path), device=device)


def test_only_gpus_and_other_architectures_need_torch(tmp_path, monkeypatch):
    other = save_encoder(tmp_path / "other", hidden_act="relu")
    assert (
        "arithmetic:cpu float32" in align(other, precision="int8", device="cpu").summary.signature
    )
    for module in ("torch", "transformers", "somagent.methods.contextual.torch_backend"):
        monkeypatch.setitem(sys.modules, module, None)
    bert = save_encoder(tmp_path / "bert")
    assert "arithmetic:cpu int8" in align(bert, precision="int8").summary.signature
    for encoder, device in ((bert, "cuda"), (other, "auto")):
        with pytest.raises(ConfigError, match=r"pip install .*neural"):
            align(encoder, device=device)


def cosines(run):
    [view] = run.views()
    return view.all(topics.EVIDENCE)["contextual"]["cosine"].tolist()


def test_a_run_keeps_its_adapter_when_the_file_is_gone(tmp_path):
    encoder, file = save_encoder(tmp_path / "encoder"), tmp_path / "adapter.npz"
    column_files.save(random_adapter(encoder), file)
    run = align(encoder, adapter=file, layers=None, out=tmp_path / "run")
    assert cosines(run) == cosines(align(encoder, adapter=file, layers=[1, 2]))
    assert cosines(run) != cosines(align(encoder, layers=[1, 2]))
    column_files.save(random_adapter(encoder, seed=1), file)
    other = align(encoder, adapter=file, layers=None)
    assert cosines(other) != cosines(run)
    assert other.summary.resources["adapter"] not in run.summary.signature
    file.unlink()
    again = somagent.align(PAIRS, model=tmp_path / "run", trust_code=True)
    assert (cosines(again), again.summary.signature) == (cosines(run), run.summary.signature)


def test_a_shipped_adapter_serves_its_encoder_in_new_runs_only(tmp_path, monkeypatch):
    encoder, other = save_encoder(tmp_path / "encoder"), save_encoder(tmp_path / "other", seed=1)
    earlier = align(encoder)
    monkeypatch.setattr(contextual, "_shipped_adapters", lambda: [random_adapter(encoder)])
    assert cosines(align(encoder)) != cosines(earlier) == cosines(align(encoder, adapter="none"))
    assert align(other).adapter is None
    for learn in (False, True):
        assert cosines(somagent.align(PAIRS, model=earlier, learn=learn)) == cosines(earlier)


def test_a_file_that_is_no_adapter_for_the_encoder_is_refused(tmp_path):
    encoder, file = save_encoder(tmp_path / "encoder"), tmp_path / "adapter.npz"
    with pytest.raises(RunError, match="adapter.npz: No such file"):
        align(encoder, adapter=file)
    column_files.save(Cells.none(1), file)
    with pytest.raises(ConfigError, match="is not an adapter"):
        align(encoder, adapter=file)
    column_files.save(random_adapter(save_encoder(tmp_path / "other", seed=1)), file)
    with pytest.raises(ConfigError, match="is for .*other at sha256-.* but the encoder is"):
        align(encoder, adapter=file)


def test_senses_are_tagged_with_the_adapter_that_they_were_learned_with(tmp_path, write):
    encoder, file = save_encoder(tmp_path / "encoder"), tmp_path / "adapter.npz"
    column_files.save(random_adapter(encoder), file)
    agents = {"semantic": None, "contextual": {"encoder": str(encoder), "adapter": str(file)}}
    society = write("society.yaml", json.dumps({"extends": "fast", "agents": agents}))
    rows = [("cab", "a cab d", "first"), ("cab", "e f g cab", "second")] * 3
    somagent.learn_senses(rows, society=society, lang="xh", out=tmp_path / "senses")
    file.unlink()
    tagger = somagent.SenseTagger(tmp_path / "senses", trust_code=True)
    assert [tag.sense for tag in tagger.tag(row[:2] for row in rows[:2])] == ["first", "second"]
    with pytest.raises(ConfigError, match="holds senses only"):
        somagent.align(PAIRS, model=tmp_path / "senses")
