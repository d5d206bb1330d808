"""DIMACS graphs, and the graph problems on them or on an edge list."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ermsuite.core.errors import InputError
from ermsuite.core.options import spelled
from ermsuite.core.result import Weight
from ermsuite.instances.lines import Line, data_in, lines_of
from ermsuite.instances.opening import File
from ermsuite.instances.problem_files.edge_lists import edge_list
from ermsuite.reductions.problems.base import plural
from ermsuite.reductions.problems.graphs import Graph, GraphProblem


def read_graph_problem(
    lines: Iterator[Line], kind: Any, complement: bool, weighted: bool, notices: list[str]
) -> GraphProblem:
    before, weights = [], dict[int, Weight]()
    for line in lines:
        before.append(line)
        if line.kind == "p" and len(line.words) > 2 and line.words[1].isalpha() and len(line.words[1]) > 1:
            if (first := next(data_in(before, notices))) is not line:
                raise first.error("the p line must come before this one")
            graph = _dimacs(line, lines, complement, weights, notices)
            break
    else:
        graph = edge_list(before, notices)
    notices += graph.notices
    graph = graph.complement() if complement else graph
    if weighted and not weights:
        raise InputError(f"{spelled('weighted')} needs vertex weights, as lines `n VERTEX WEIGHT`, and there are none")
    if weights and not weighted:
        hint = f"; {spelled('weighted', True)} uses them" * (kind.name == "vertex-cover")
        notices.append(f"ignored {plural(len(weights), 'vertex weight')}{hint}")
    if weighted and (missing := len(graph) - len(weights)):
        notices.append(f"gave the weight 1 to {plural(missing, 'vertex', 'vertices')} without an n line")
    return kind(graph, [weights.get(v, 1) for v in range(len(graph))]) if weighted else kind(graph)


def binary_lines(file: File) -> Iterator[Line]:
    """Binary DIMACS as the lines of its text form: the length of a preamble, that text, then a triangle of bits."""
    length, _, rest = bytes(file.data).partition(b"\n")
    size = Line(1, "", []).whole(length.decode(errors="replace"), "the length of the preamble", 0, len(rest))
    yield from lines_of(replace(file, data=b"\n" + rest[:size]))
    u, at, number = 1, size, rest[:size].count(b"\n") + 2
    while at < len(rest):
        row = np.unpackbits(np.frombuffer(rest[at : at + (u + 7) // 8], np.uint8))[:u]
        yield from (Line(number, "e", ["e", str(u), str(v + 1)]) for v in np.flatnonzero(row).tolist())
        u, at = u + 1, at + (u + 7) // 8


def _dimacs(header: Line, lines: Iterator[Line], complement: bool, weights: dict, notices: list[str]) -> Graph:
    n, m = header.counts("p edge VERTICES EDGES", "edge", "edges", "col", "clq", "td", "ds")
    header.promise(n + (max(0, n * (n - 1) // 2 - m) if complement else m), n)
    position = {str(v + 1): v for v in range(n)}  # a look-up is faster than converting and checking each end
    ends: list[int] = []
    for line in lines:
        words = line.words
        if len(words) == 3 and words[0] == "e" and words[1] in position and words[2] in position:
            ends += position[words[1]], position[words[2]]
        elif line.kind == "n":
            line.add_cost("vertex", n, weights)
        elif line.kind[0] != "c":
            pair = words[1:] if line.kind == "e" else words
            if len(pair) != 2 or not (line.kind == "e" or pair[0].isdecimal()):
                raise line.expected("`e VERTEX VERTEX`")
            ends += (line.whole(word, "a vertex", 1, n) - 1 for word in pair)
    graph, listed = Graph(n, np.array(ends, dtype=np.int64).reshape(-1, 2)), len(ends) // 2
    if m == 2 * listed > 0 and listed == len(graph.edges):
        notices.append(f"the header says {m:,} edges, which is taken to count each of the {listed:,} twice")
    elif m not in (listed, len(graph.edges)):
        raise header.error(f"the header says {plural(m, 'edge')}, but the file has {listed:,}")
    return graph
