"""Rows of id, sentence and SimpleMRS, read and written with PyDelphin."""

from pathlib import Path

from delphin import mrs, predicate
from delphin.codecs import simplemrs
from delphin.exceptions import PyDelphinException

from somagent.corpus.formats import table
from somagent.corpus.graphs import LABEL, Graph, Node
from somagent.corpus.lines import UTF_8, name_of, read_lines
from somagent.errors import InputError

MAX_NODES = 200


def decode(text: str) -> Graph:
    """The graph of a SimpleMRS string. Individual constraints (ICONS) are left out."""
    parsed = simplemrs.decode(text)
    nodes = tuple(map(_node, parsed.rels))
    scopes = {constraint.hi: constraint.lo for constraint in parsed.hcons}
    properties = {
        variable: {name.upper(): value.lower() for name, value in values.items()}
        for variable, values in parsed.variables.items()
        if values
    }
    return Graph(nodes, scopes, properties, parsed.top, parsed.index)


def _node(predication: mrs.EP) -> Node:
    arguments = {LABEL: predication.label, **predication.args}
    arguments.pop(mrs.CONSTANT_ROLE, None)
    name = predicate.normalize(predication.predicate)
    return Node(name, predication.carg, tuple(sorted(arguments.items())))


def to_delphin(graph: Graph) -> mrs.MRS:
    rels = []
    for node in graph.nodes:
        arguments = dict(node.arguments)
        if node.constant is not None:
            arguments[mrs.CONSTANT_ROLE] = node.constant
        rels.append(mrs.EP(node.predicate, arguments.pop(LABEL), arguments))
    scopes = [mrs.HCons.qeq(hole, label) for hole, label in graph.scopes.items()]
    variables = {variable: dict(values) for variable, values in graph.properties.items()}
    return mrs.MRS(graph.top, graph.index, rels, scopes, variables=variables)


def encode(graph: Graph) -> str:
    return str(simplemrs.encode(to_delphin(graph)))


def isomorphic(first: Graph, second: Graph) -> bool:
    return bool(mrs.is_isomorphic(to_delphin(first), to_delphin(second)))


def read(path: Path, encoding: str = UTF_8) -> dict[str, Graph]:
    """A file's graphs by their ids. A header or a title above the first MRS is passed over."""
    lines, file = list(read_lines(path, encoding)), name_of(path)
    first = next((n for n, line in enumerate(lines) if "RELS" in line.upper()), None)
    if first is None:
        raise InputError(
            f"{file} holds no MRS. Give rows of id, sentence and SimpleMRS, with tabs."
        )
    separator = next((mark for mark in "\t;," if mark in lines[first].partition("[")[0]), "\t")
    graphs = {}
    for number, cells in table.rows(
        ["" if n < first and "[" not in line else line for n, line in enumerate(lines)],
        separator,
        file,
    ):
        if not (filled := [cell.strip() for cell in cells if cell.strip()]):
            continue
        try:
            if len(filled) < 2 or not cells[0].strip() or not filled[-1].startswith("["):
                raise ValueError("expected an id, a sentence and a SimpleMRS, with tabs between")
            if filled[0] in graphs:
                raise ValueError(
                    f"the id {filled[0]} is there twice; keep one reading of each item"
                )
            graphs[filled[0]] = graph = decode(filled[-1])
            if len(graph.nodes) > MAX_NODES:
                raise ValueError(f"over {MAX_NODES} predicates")
        except (ValueError, StopIteration, PyDelphinException) as error:
            cause = (
                error
                if type(error) is ValueError
                else f"not valid SimpleMRS ({getattr(error, 'message', 'cut short')})"
            )
            raise InputError(f"{file}, line {number}: {cause}.") from None
    return graphs
