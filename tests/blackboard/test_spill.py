import gc
from dataclasses import replace

import numpy as np
import pytest

from somagent.blackboard.store import Store
from somagent.corpus import column_files
from somagent.corpus.evidence import Evidence
from somagent.corpus.reading import Reader
from somagent.errors import RunError

[(TEXT, _)] = Reader().shards([("Größe, bitte", "東京 size"), ("", "x")], 9)
EVIDENCE = Evidence.of([{(0, 1): (0.5, "why")}, {}])


@pytest.mark.parametrize("payload", [TEXT, EVIDENCE, Evidence.of([{}])])
def test_a_spilled_payload_comes_back_the_same(payload, tmp_path):
    handle = Store(-1, tmp_path).put(payload)
    assert handle.is_on_disk
    assert handle.get().same_as(payload)
    assert column_files.digest(replace(handle.get())) == column_files.digest(payload)


def test_fields_are_read_when_used_and_the_file_lasts_until_then(tmp_path):
    words = Store(-1, tmp_path).put(TEXT).get().source.words
    gc.collect()
    assert "names" not in vars(words)
    assert words.names == ("Größe", ",", "bitte")
    assert not words.ids.flags.writeable
    with pytest.raises(AttributeError, match="nmaes"):
        _ = words.nmaes
    del words
    gc.collect()
    assert not list(tmp_path.iterdir())


def test_a_file_that_was_cut_short_is_an_error(tmp_path):
    handle = Store(-1, tmp_path).put(EVIDENCE)
    [path] = tmp_path.glob("*/*")
    path.write_bytes(b"")
    with pytest.raises(RunError, match="cut short"):
        np.sum(handle.get().values)


def test_words_spill_without_being_made_into_strings(tmp_path):
    [(text, _)] = Reader().shards([("Größe, bitte", "size")], 9)
    words = Store(-1, tmp_path).put(text).get().source.words
    assert not text.source.words.holds("names")
    assert words.distinct == 3
    # It still comes back whole when it spills again, unread.
    assert Store(-1, tmp_path).put(words).get().tolist() == ["Größe", ",", "bitte"]


@pytest.mark.parametrize("payload", [TEXT, EVIDENCE, Evidence.of([{}])])
def test_a_raw_file_gives_its_record_back_unless_a_byte_has_changed(payload, tmp_path):
    column_files.save_raw(payload, path := tmp_path / f"step{column_files.RAW_SUFFIX}")
    assert column_files.digest(column_files.load(path)) == column_files.digest(payload)
    whole = path.read_bytes()
    flipped = (whole[:n] + bytes([byte ^ 1]) + whole[n + 1 :] for n, byte in enumerate(whole))
    for damaged in (b"", whole[:-1], whole + b"\0", *flipped):
        path.write_bytes(damaged)
        with pytest.raises(RunError, match="damaged"):
            column_files.load(path)
