"""Ranking each word's shortlist of look-alikes: by a spelling measure, or as seed pairs teach."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from somagent.corpus.columns import Array, Flags, Floats, Ints
from somagent.methods.cognates import measures
from somagent.methods.cognates.candidates import Pairs, Shortlists
from somagent.methods.kernels.fitting import Examples, Hyperparameters, fit

Scorer = Callable[[Floats], Floats]  # It gives each row of features a score from 0 to 1.

_NETWORK_TRAINING = Hyperparameters(members=1, steps=2500, rate=0.01, decay=0.02, noise=0.05)
_SVM_PAIRS = 20_000  # The SVM learns from at most this many wrong candidates.
_SVM_LANDMARKS = 64  # Its RBF kernel is approximated on this many rows.


def by_measure(lists: Shortlists, measure: str) -> Floats:
    """Score each row by one of Rios and Sharoff's measures of spelling.

    L is the Levenshtein similarity of two words, and L-R weighs that of their roots above that of
    their endings. L-C scores as L does, but its search has kept only words with the same prefix.
    """
    if measure != "L-R":
        return lists.measure(measures.levenshtein)
    source_roots, source_endings = measures.roots_and_endings(lists.source.compared)
    target_roots, target_endings = measures.roots_and_endings(lists.target.compared)
    return measures.root_and_ending(
        (source_roots[lists.i], source_endings[lists.i]),
        (target_roots[lists.j], target_endings[lists.j]),
    )


def can_learn(lists: Shortlists, seeds: Pairs) -> bool:
    """Whether any word's shortlist holds both its seed translation and a wrong candidate."""
    correct, labelled = lists.labels(seeds)
    return bool(np.isin(lists.i[labelled & ~correct], lists.i[correct]).any())


def by_seeds(
    lists: Shortlists, features: Mapping[str, Array], domains: Sequence[Pairs], svm: bool
) -> Floats:
    """Train a ranker on the seeds of all `domains`, and score each row for the first domain."""

    def table(rows: slice | Ints, domain: int) -> Floats:
        columns = [values[rows] for values in features.values()]
        return _easy_adapt(np.stack(columns, 1, dtype=np.float32), domain, len(domains))

    tables, labels, queries = [], [], []
    for domain, seeds in enumerate(domains):
        correct, labelled = lists.labels(seeds)
        tables.append(table(np.flatnonzero(labelled), domain))
        labels.append(correct[labelled])
        queries.append(lists.i[labelled] + domain * len(lists.source.words))
    if svm:
        score = _train_svm(np.concatenate(tables), np.concatenate(labels), np.concatenate(queries))
    else:
        score = _train_network(np.concatenate(tables), np.concatenate(labels))
    return lists.in_chunks(lambda rows: score(table(rows, domain=0)))


def _easy_adapt(rows: Floats, domain: int, domains: int) -> Floats:
    """Daumé's easy-adapt: a shared copy of the features, then a copy for each domain, which is zero
    except for the domain that the rows are from."""
    if domains == 1:
        return rows
    copies = [rows if other == domain else np.zeros_like(rows) for other in range(domains)]
    return np.hstack([rows, *copies])


def _train_network(rows: Floats, correct: Flags) -> Scorer:
    """Fit a small network that gives the probability that a candidate is correct."""
    names = tuple(str(column) for column in range(rows.shape[1]))
    return fit([Examples(names, rows, correct.astype(np.float32))], _NETWORK_TRAINING).apply


def _train_svm(rows: Floats, correct: Flags, queries: Ints) -> Scorer:
    """Fit a ranking SVM on the differences between a query's correct and wrong candidates.

    A query is a source word in one domain. The median correct candidate scores 0.5.
    """
    from sklearn.kernel_approximation import Nystroem
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import LinearSVC

    correct_row = np.full(queries.max() + 1, -1)
    correct_row[queries[correct]] = np.flatnonzero(correct)
    wrong = np.flatnonzero(~correct & (correct_row[queries] >= 0))
    wrong = np.random.default_rng(0).permutation(wrong)[:_SVM_PAIRS]
    rbf = Nystroem(n_components=min(_SVM_LANDMARKS, len(rows)), random_state=0)
    embed = make_pipeline(StandardScaler(), rbf).fit(rows).transform
    differences = embed(rows[correct_row[queries[wrong]]]) - embed(rows[wrong])
    svm = LinearSVC(fit_intercept=False, random_state=0)
    svm.fit(np.vstack([differences, -differences]), np.repeat([1, 0], len(differences)))
    median_margin = np.median(svm.decision_function(embed(rows[correct])))
    return lambda new: 1 / (1 + np.exp(median_margin - svm.decision_function(embed(new))))
