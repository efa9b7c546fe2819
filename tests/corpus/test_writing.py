from pathlib import Path

import pytest

from somagent.corpus.writing import contents
from somagent.errors import ConfigError


@pytest.mark.parametrize("name", ["b.tmx", "b.XLSX", "b.csv.gz", "b.tsv", "b.xlf"])
def test_a_bilingual_format_cannot_hold_one_side(name):
    with pytest.raises(ConfigError, match="a language each"):
        contents([("a", "b")], [Path("a.de"), Path(name)], ("de", "es"))
