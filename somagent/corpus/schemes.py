"""TIGER (German) and ClearNLP (English) trees, restated in Universal Dependencies.

Both make prepositions and copulas heads, and TIGER auxiliaries and conjunctions too. In UD content
words are heads, so that the trees of a sentence and its translation have much the same shape.
"""

from collections.abc import Collection, Sequence

from somagent.corpus.trees import ROOT, Word


def _table(text: str) -> dict[str, str]:
    """Reads entries of the form `label=ud_label`."""
    return dict(entry.split("=") for entry in text.split())


_TIGER = _table("""
    ac=case adc=flat ag=nmod ams=obl app=appos avc=fixed cc=obl cd=cc cj=conj cm=case cp=mark
    cvc=obl da=iobj dm=discourse ep=expl ju=cc mnr=nmod mo=advmod ng=advmod nk=appos nmc=compound
    oa=obj oa2=obj oc=xcomp og=obj op=obl par=parataxis pd=xcomp pg=nmod ph=expl pm=mark pnc=flat
    rc=acl:relcl re=acl rs=ccomp sb=nsubj sbp=obl:agent sp=nsubj svp=compound:prt uc=flat
    vo=vocative""")
_CLEARNLP = _table("""
    acomp=xcomp agent=obl:agent attr=xcomp auxpass=aux:pass csubjpass=csubj:pass dative=iobj
    dobj=obj intj=discourse meta=dep neg=advmod npadvmod=obl nsubjpass=nsubj:pass oprd=xcomp
    pcomp=advcl pobj=obl poss=nmod:poss preconj=cc:preconj predet=det:predet prep=obl
    prt=compound:prt quantmod=advmod relcl=acl:relcl""")
# TIGER's `nk` joins any part of a noun phrase to its noun, so the part of speech gives the label.
_KERNEL = {"DET": "det", "ADJ": "amod", "NUM": "nummod", "VERB": "amod", "ADV": "advmod"}
_NOUNS = ("NOUN", "PROPN", "PRON")
_NOMINAL = (*_NOUNS, "NUM")
_VERBAL = ("VERB", "AUX")


class _Tree:
    """A sentence whose heads and labels are being rewritten."""

    def __init__(self, words: Sequence[Word]) -> None:
        self.words = words
        self.heads = [word.head for word in words]
        self.labels = [word.relation for word in words]
        self.tags = [word.upos for word in words]

    def dependents(self, head: int, *labels: str) -> list[int]:
        """The dependents of a token that have one of the labels."""
        return [n for n, h in enumerate(self.heads) if h == head and self.labels[n] in labels]

    def promote(self, dependent: int, label: str) -> None:
        """The dependent takes its head's place and other dependents; the head gets `label`."""
        old = self.heads[dependent]
        above = self.heads[old]
        self.heads = [dependent if head == old else head for head in self.heads]
        self.heads[dependent], self.heads[old] = above, dependent
        self.labels[dependent], self.labels[old] = self.labels[old], label

    def under_noun(self, token: int) -> bool:
        """Whether the token's head is a nominal that is not a clause's predicate."""
        head = self.heads[token]
        return head != ROOT and self.tags[head] in _NOMINAL and not self.dependents(head, "cop")

    def flatten_conjuncts(self) -> None:
        """Hangs every conjunct from the first, where each hung from the one before."""
        for token, label in enumerate(self.labels):
            while label == "conj" and self.heads[token] != ROOT:
                head = self.heads[token]
                if self.labels[head] != "conj" or self.heads[head] == ROOT:
                    break
                self.heads[token] = self.heads[head]


def to_universal(words: Sequence[Word], scheme: Collection[str] = ()) -> list[Word]:
    """The sentence with UD's heads and labels. `scheme` is the parser's set of labels; without it,
    the sentence's own labels tell which scheme it has."""
    tree = _Tree(words)
    labels = set(scheme or tree.labels) - {"cc"}  # which all three have
    if not labels.isdisjoint(_TIGER):
        _from_tiger(tree)
    elif not labels.isdisjoint(_CLEARNLP):
        _from_clearnlp(tree)
    return [
        Word(word.lemma, word.upos, word.features, head, "root" if head == ROOT else label)
        for word, head, label in zip(words, tree.heads, tree.labels, strict=True)
    ]


def _from_tiger(tree: _Tree) -> None:
    """Puts nouns above prepositions, conjuncts above conjunctions, and verbs and predicates above
    auxiliaries; then translates the labels."""
    tags = tree.tags
    for token, tag in enumerate(tags):
        if tag == "ADP" and (kernel := tree.dependents(token, "nk")):
            nouns = [n for n in kernel if tags[n] in _NOUNS]
            tree.promote(nouns[0] if nouns else kernel[-1], "case")
        elif tree.labels[token] == "cd" and (conjuncts := tree.dependents(token, "cj")):
            tree.labels[token] = "cj"
            tree.promote(conjuncts[0], "cd")
    for token, tag in enumerate(tags):
        if tag != "AUX":
            continue
        if verbs := [n for n in tree.dependents(token, "oc") if tags[n] in _VERBAL]:
            participle = "VerbForm=Part" in tree.words[verbs[0]].features
            passive = participle and tree.words[token].lemma == "werden"
            tree.promote(verbs[0], "aux:pass" if passive else "aux")
        elif predicates := tree.dependents(token, "pd"):
            tree.promote(predicates[0], "cop")
    tree.labels = [_tiger_label(tree, token) for token in range(len(tags))]
    tree.flatten_conjuncts()


def _tiger_label(tree: _Tree, token: int) -> str:
    label, tag = tree.labels[token], tree.tags[token]
    if label == "nk":
        return _KERNEL.get(tag, "det" if tag == "PRON" else "appos")
    if label == "sb":
        base = "csubj" if tag in _VERBAL else "nsubj"
        return f"{base}:pass" if tree.dependents(tree.heads[token], "aux:pass") else base
    if label == "oc" and tree.dependents(token, "sb", "cp"):
        return "ccomp"
    if label in ("mo", "cc") and (tag in _VERBAL or tree.dependents(token, "cop")):
        return "advcl"
    if label in ("mo", "op") and tag in _NOMINAL:
        return "nmod" if tree.under_noun(token) else "obl"
    return _TIGER.get(label, label)


def _from_clearnlp(tree: _Tree) -> None:
    """Puts objects above prepositions and predicates above copulas, and hangs each conjunction from
    the conjunct after it; then translates the labels."""
    for token in range(len(tree.tags)):
        if tree.labels[token] not in ("ROOT", "root"):
            if nouns := tree.dependents(token, "pobj"):
                tree.promote(nouns[0], "case")
            elif tree.tags[token] != "VERB" and (clauses := tree.dependents(token, "pcomp")):
                verbal = tree.tags[clauses[0]] in _VERBAL
                tree.labels[token] = "advcl" if verbal else tree.labels[token]
                tree.promote(clauses[0], "mark" if verbal else "case")
    for token, tag in enumerate(tree.tags):
        if tag == "AUX" and not tree.dependents(token, "expl"):
            predicates = tree.dependents(token, "attr", "acomp") or tree.dependents(token, "prep")
            if predicates:
                tree.promote(next((n for n in predicates if n > token), predicates[0]), "cop")
    for token, label in enumerate(tree.labels):
        if label == "cc":
            later = [n for n in tree.dependents(tree.heads[token], "conj") if n > token]
            tree.heads[token] = later[0] if later else tree.heads[token]
    tree.labels = [_clearnlp_label(tree, token) for token in range(len(tree.tags))]
    tree.flatten_conjuncts()


def _clearnlp_label(tree: _Tree, token: int) -> str:
    label = tree.labels[token]
    if label in ("prep", "pobj") and tree.under_noun(token):
        return "nmod"
    if label == "advcl" and tree.under_noun(token):
        return "acl"
    if label == "aux" and tree.tags[token] == "PART":
        return "mark"
    if label == "attr" and tree.dependents(tree.heads[token], "expl"):
        return "nsubj"
    return _CLEARNLP.get(label, label)
