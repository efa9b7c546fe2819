import gc
from dataclasses import replace

import numpy as np
import pytest

from somagent.blackboard.store import Store
from somagent.corpus import columns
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
    assert columns.digest(replace(handle.get())) == columns.digest(payload)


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
