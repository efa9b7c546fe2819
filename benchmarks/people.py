"""What corrections, a term list and `--learn` are worth, in AER."""

import random
import tempfile
from pathlib import Path
from statistics import mean

import somagent
from benchmarks import data
from somagent.corpus.formats import gold
from somagent.corpus.formats.gold import GoldPair
from somagent.experiments.metrics import score

CORRECTED = 100  # pairs
CLASSIC = ("en-fr", "ja-en", "zh-en", "en-tr")
LEARNING_TARGET = 0.5  # `--learn` should come within so much AER of training on everything.
STEPS = (2, 5)  # The corpus is learned in so many equal parts.


def align(pairs, task, society=None, **options):
    if society:
        options |= {
            "society": society,
            "src_lang": task.languages[0],
            "tgt_lang": task.languages[1],
        }
    return somagent.align(pairs, tokenized=True, links_only=True, notify=lambda _: None, **options)


def aer(gold_pairs, links):
    """The AER of the pairs that have gold."""
    scored = [(pair, found) for pair, found in zip(gold_pairs, links, strict=False) if pair]
    return score(*zip(*scored, strict=True)).aer.value


def tasks(folder, names):
    return [
        data.xl_wa(folder, name, "test") if name in data.XL_WA else data.classic(folder, name)
        for name in names
    ]


def table(title, tasks, rows):
    data.row(title, [*(task.name for task in tasks), "mean"])
    print("|---" * (len(tasks) + 2) + "|")
    for label, values in rows.items():
        data.row(label, [*values, mean(values)])
    print()


def corrections(tasks, societies):
    """Correct random gold pairs, and score the pairs with another text."""
    rows = {}
    for task in tasks:
        distinct = list({pair.text: pair for pair in task.gold}.values())
        corrected = {pair.text: pair for pair in random.Random(0).sample(distinct, CORRECTED)}
        others = [None if pair.text in corrected else pair for pair in task.gold]
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "corrections.tsv"
            file.write_text("".join(map(_line, corrected.values())), "utf-8")
            for society in societies:
                variants = {"": {}, ", corrected": {"corrections": file}}
                if society == "fast":  # Corrections bring a lesson, which is worth a little itself.
                    variants = {"": {}, ", a lesson": {"settings": {"lessons": 1}}} | variants
                for label, options in variants.items():
                    links = align(task.corpus, task, society, **options).links()
                    rows.setdefault(f"`{society}`{label}", []).append(aer(others, links))
    table("AER of the other pairs", tasks, rows)


def _line(pair):
    links = (f"{i}{'-' if (i, j) in pair.sure else 'p'}{j}" for i, j in sorted(pair.possible))
    return "\t".join([*pair.text, " ".join(links)]) + "\n"


def pivoted(folder, source, target):
    """Gold for two of XL-WA's languages: words are linked if people linked both to one English
    word. Also the pairs without links that share their English."""

    def by_english(language):
        parts = (folder / "xl-wa" / language / f"{part}.tsv" for part in ("dev", "test"))
        return {pair.text[0]: pair for part in parts for pair in gold.read(part)}

    first, second, pairs = by_english(source), by_english(target), []
    for english in filter(second.__contains__, first):
        one, other = first[english], second[english]
        links = {(i, j) for word, i in one.sure for same, j in other.sure if word == same}
        pairs.append(GoldPair(links, links, (one.text[1], other.text[1])))
    texts = [dict(data.xl_wa(folder, language, "test").text) for language in (source, target)]
    text = [(texts[0][e], texts[1][e]) for e in texts[0] if e in texts[1] and e not in first]
    return data.Task(f"{source}-{target}", (source, target), pairs, text)


def terms(folder, tasks, societies):
    rows = {}
    for task in tasks:
        print(f"{task.name}: {len(task.gold)} gold pairs among {len(task.corpus)}")
        dictionary = folder / "dictionaries" / f"{task.name}.train.tsv"
        for society in societies:
            for label, options in {"": {}, ", with terms": {"terms": dictionary}}.items():
                links = align(task.corpus, task, society, **options).links()
                rows.setdefault(f"`{society}`{label}", []).append(aer(task.gold, links))
    table("AER", tasks, rows)


def learning(tasks, societies):
    """Learn a shuffled corpus part by part, and compare with training on all of it at once. The
    last part is the new text, and the others are the old."""
    rows = {}
    for task in tasks:
        items = [(pair.text, pair) for pair in task.gold] + [(text, None) for text in task.text]
        random.Random(0).shuffle(items)
        corpus, gold_pairs = zip(*items, strict=True)
        for society in societies:
            at_once = align(corpus, task, society).links()
            for steps in STEPS:
                size = -(-len(corpus) // steps)
                model = align(corpus[:size], task, society)
                for start in range(size, len(corpus), size):
                    model = align(corpus[start : start + size], task, model=model, learn=True)
                links = align(corpus, task, model=model).links()
                for text, part in {"new": slice(start, None), "old": slice(start)}.items():
                    loss = aer(gold_pairs[part], links[part]) - aer(gold_pairs[part], at_once[part])
                    rows.setdefault(f"`{society}`, {steps} parts, {text} text", []).append(loss)
    table("AER above training at once", tasks, rows)
    missed = [label for label, losses in rows.items() if mean(losses) > LEARNING_TARGET]
    print(f"Over the target of {LEARNING_TARGET}: {'; '.join(missed) or 'none'}")


def main():
    parser = data.arguments(__doc__)
    parser.add_argument("part", choices=("corrections", "terms", "learning"))
    parser.add_argument("--societies", nargs="+", default=["fast", "default"])
    parser.add_argument("--sets", nargs="+", help="XL-WA languages, or sets from gold/")
    given = parser.parse_args()
    if given.part == "terms":
        pivots = [pivoted(given.data, language, "es") for language in given.sets or ("it", "pt")]
        terms(given.data, pivots, given.societies)
    else:
        measure = corrections if given.part == "corrections" else learning
        measure(tasks(given.data, given.sets or (*CLASSIC, "es", "hu", "ru")), given.societies)


if __name__ == "__main__":
    main()
