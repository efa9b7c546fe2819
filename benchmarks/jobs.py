"""Whether `align` names the line at which two files slip apart."""

import random
from pathlib import Path

import somagent
from benchmarks import data


def _news(folder: Path, dev: bool) -> data.Pairs:
    """Settings were chosen on the later German-English news."""
    corpus = ("text/news-later.de-en", "de", "en") if dev else ("text/news", "de", "es")
    return data.parallel(folder, *corpus)


def slips(folder: Path, dev: bool) -> None:
    news, chance, misses = _news(folder, dev)[:3000], random.Random(0), []
    for _ in range(20):
        line, notices = chance.randrange(200, 2900), []
        targets = [target for n, (_, target) in enumerate(news, 1) if n != line]
        somagent.align(zip((s for s, _ in news), targets, strict=False), notify=notices.append)
        named = [int(notice.split(":")[0].split()[-1]) for notice in notices]
        misses.append(abs(named[0] - line) if named else len(news))
    exact, near = (sum(miss <= most for miss in misses) for most in (0, 2))
    print(f"Of 20 slips, {exact} are named at their line, and {near} within two lines.")


def main() -> None:
    parser = data.arguments(__doc__)
    parser.add_argument("--dev", action="store_true", help="on the data that settings come from")
    options = parser.parse_args()
    slips(options.data, options.dev)


if __name__ == "__main__":
    main()
