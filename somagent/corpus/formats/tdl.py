"""Transfer rules in DELPH-IN's Type Description Language, as `monotonic_omtr`."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from delphin import predicate, tdl
from delphin.exceptions import PyDelphinException

from somagent.corpus.graphs import LABEL, Node, Pattern, Rule, RuleSet
from somagent.corpus.lines import UTF_8
from somagent.errors import InputError

OPENING = "; Transfer rules"
_TOP_STYLE = "; top handle: "
_PARTS = ("CONTEXT", "INPUT", "OUTPUT")
# A variable's first letter may give its sort: a handle, an event, an individual, or, left open,
# an event or individual, anything, or a handle or individual.
_SORTS = ("h", "e", "x", "i", "u", "p")
_PLAIN_VALUE = re.compile(r"[\w+*-]+")


def write(rules: RuleSet) -> Iterator[str]:
    """The text of a TDL file, a rule at a time. Each rule is named after its main predicate."""
    first = "contrastive rules first, then larger inputs" if rules.notes else "larger inputs first"
    yield f"{OPENING}: {first}, then more frequent ones.\n"
    yield f"{_TOP_STYLE}{rules.top_style}\n"
    numbers: Counter[str] = Counter()
    for rule, count in rules.counts.items():
        head = min(rule.input.nodes, key=lambda node: (node.category != "v", node.is_quantifier))
        stem = (
            re.sub(r"\W", "", head.constant or head.predicate.lstrip("_").partition("_")[0]).lower()
            or "x"
        )
        parts = {"CONTEXT": Pattern(rule.context), "INPUT": rule.input, "OUTPUT": rule.output}
        body = ",\n  ".join(
            f"{name} {_pattern(pattern)}"
            for name, pattern in parts.items()
            if pattern.nodes or name != "CONTEXT"
        )
        name = f"{stem}_rule_{numbers[stem]}"
        note = f"; {_escaped(rules.notes[rule])}" if rule in rules.notes else ""
        yield f'\n{name} := monotonic_omtr &\n[ {body} ]\n"""seen {count}{note}""".\n'
        numbers[stem] += 1


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"')


def _string(text: str) -> str:
    return f'"{_escaped(text)}"'


def _pattern(pattern: Pattern) -> str:
    """One side of a rule in TDL. A variable's properties stand where it first occurs."""
    described: set[str] = set()

    def variable(name: str) -> str:
        if name in described:
            return f"#{name}"
        described.add(name)
        features = [
            f"{key} {value if value[0] == '#' or _PLAIN_VALUE.fullmatch(value) else _string(value)}"
            for owner, key, value in pattern.properties
            if owner == name
        ]
        return f"#{name}" + (f" & [ {', '.join(features)} ]" if features else "")

    def node(predication: Node) -> str:
        name = (
            f"~({predication.predicate})" if "|" in predication.predicate else predication.predicate
        )
        features = [f"PRED {_string(f'{name}_rel')}"]
        features += (
            [f"CARG {_string(predication.constant)}"] if predication.constant is not None else []
        )
        features += [
            f"{role} {variable(v)}"
            for role, v in sorted(predication.arguments, key=lambda a: a[0] != LABEL)
        ]
        return f"[ {', '.join(features)} ]"

    nodes = ",\n      ".join(map(node, pattern.nodes))
    scopes = ", ".join(f"qeq & [ HARG #{hole}, LARG #{label} ]" for hole, label in pattern.scopes)
    return f"[ RELS < {nodes} >" + (f",\n    HCONS < {scopes} >" if scopes else "") + " ]"


def read(path: Path) -> RuleSet:
    """The rules of a file. Those written by hand in the same form count as seen once."""
    counts: Counter[Rule] = Counter()
    style, line = "qeq", 0
    try:
        for event, item, line in tdl.iterparse(path, encoding=UTF_8):  # noqa: B007
            if event == "LineComment" and f";{item}".startswith(_TOP_STYLE):
                style = f";{item}".removeprefix(_TOP_STYLE).strip()
            elif event == "TypeDefinition":
                seen = re.search(r"seen (\d+)", item.documentation() or "")
                counts[_read_rule(item)] += max(int(seen[1]), 1) if seen else 1
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except PyDelphinException as error:
        where = getattr(error, "lineno", None) or f"{line} or later"
        raise InputError(
            f"{path}, line {where}: not valid TDL "
            f"({getattr(error, 'message', None) or 'a syntax error'})."
        ) from None
    except (ValueError, KeyError, AttributeError, StopIteration, RecursionError) as error:
        cause = (
            error
            if isinstance(error, ValueError)
            else "a rule needs RELS with PRED, and HCONS with HARG and LARG"
        )
        raise InputError(f"{path}, line {line or 1}: {cause}.") from None
    if not counts:
        raise InputError(f"{path} holds no rules. Make some with `somagent rules learn`.")
    return RuleSet.ordered(counts, style)


def _read_rule(definition: Any) -> Rule:
    """Raises ValueError with the cause if the definition is no rule of our form."""
    parts = _features(definition.conjunction)
    if unknown := parts.keys() - set(_PARTS):
        raise ValueError(f"{definition.identifier} has {min(unknown)}, which is not supported")
    context, source, target = (_read_pattern(parts.get(key)) for key in _PARTS)
    if not source.nodes:
        raise ValueError(f"{definition.identifier} has no INPUT with RELS")
    return Rule(source, target, context.nodes)


def _terms(value: Any) -> list[Any]:
    return list(value.terms) if isinstance(value, tdl.Conjunction) else [value]


def _features(value: Any) -> dict[str, Any]:
    """One level of a feature structure, whether it is written nested or with dotted paths."""
    return {
        key: term[key]
        for term in _terms(value)
        if isinstance(term, tdl.AVM)
        for key in dict.fromkeys(path.partition(".")[0].upper() for path, _ in term.features())
    }


def _text(value: Any) -> str:
    term = _terms(value)[0]
    return (
        f"#{term.identifier}"
        if isinstance(term, tdl.Coreference)
        else re.sub(r"\\(.)", r"\1", str(term))
    )


def _read_pattern(value: Any) -> Pattern:
    parts, properties = _features(value), list[tuple[str, str, str]]()

    def variable(term: Any, role: str) -> str:
        name = next((t.identifier for t in _terms(term) if isinstance(t, tdl.Coreference)), None)
        if name is None:
            raise ValueError(f"{role} needs a variable such as #1")
        name = name if name[0] in _SORTS else f"_{name}"  # its sort comes from the graph
        properties.extend(
            (name, key, _text(setting).lower()) for key, setting in _features(term).items()
        )
        return str(name)

    def items(key: str) -> Iterator[dict[str, Any]]:
        return (
            _features(item) for term in _terms(parts.get(key)) if term for item in term.values()
        )

    nodes = []
    for features in items("RELS"):
        name = predicate.normalize(_text(features.pop("PRED"))).removeprefix("~(").removesuffix(")")
        constant = _text(features.pop("CARG")) if "CARG" in features else None
        nodes.append(
            Node(
                name,
                constant,
                tuple(sorted((role, variable(v, role)) for role, v in features.items())),
            )
        )
    scopes = [
        (variable(qeq["HARG"], "HARG"), variable(qeq["LARG"], "LARG")) for qeq in items("HCONS")
    ]
    return Pattern(tuple(nodes), tuple(scopes), tuple(sorted(set(properties))))
