"""Families of sets: one set a line, OR-Library's two layouts, and Steiner triple covering."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from ermsuite.core.errors import InputError
from ermsuite.core.result import Weight
from ermsuite.instances.lines import Line, data_in, lines_of
from ermsuite.instances.opening import File
from ermsuite.reductions.problems.base import plural
from ermsuite.reductions.problems.sets import ExactCover, HittingSet, SetCover, SetFamily

_SEPARATORS = str.maketrans(",;{}", "    ")
_CHOOSING_SETS, _CHOOSING_ELEMENTS = ("set-cover", "exact-cover"), ("set-splitting", "hitting-set", "hs")


def read_set_problem(file: File, kind: Any, notices: list[str]) -> SetFamily:
    lines = (line._replace(words=line.text.translate(_SEPARATORS).split()) for line in data_in(lines_of(file), notices))
    if is_bare := len((header := next(lines)).words) == 2:
        header = header._replace(words=["p", kind.name, *header.words])
    n, m = header.counts(f"p {kind.name} ELEMENTS SETS", *_CHOOSING_SETS, *_CHOOSING_ELEMENTS)
    if kind.has_value and (kind.item == "set") != (header.words[1].lower() in _CHOOSING_SETS):
        notices.append(f"the header says {header.words[1]}, and the sets are read as {kind.name}")
    if not (is_bare and kind.has_value):
        return _one_set_a_line(kind, notices, header, n, m, lines)
    header.promise(n + m, min(n, m))
    found = _bare_cover(header, n, m, list(lines), kind is SetCover, notices)
    if kind is HittingSet:
        return found
    return SetCover(len(found.sets), SetCover(found.elements, found.sets).scopes, found.costs)


def _one_set_a_line(kind: Any, notices: list[str], header: Line, n: int, m: int, lines: Iterable[Line]) -> Any:
    sets, items, costs = [], m if kind.item == "set" else n, dict[int, Weight]()
    header.promise(2 * n if kind is ExactCover else n + m, items)
    for line in lines:
        if line.kind == "w":
            line.add_cost(kind.item, items, costs)
            continue
        words = line.words[:-1] if line.words[-1:] == ["0"] else line.words
        sets.append([line.whole(word, "an element", 1, n) - 1 for word in words])
        if len(set(sets[-1])) < len(words):
            raise line.error("this set lists an element twice")
    if len(sets) != m:
        raise header.error(f"the header says {plural(m, 'set')}, but the file has {len(sets):,}")
    if costs and not kind.has_value:
        notices.append(f"ignored {plural(len(costs), 'cost')}")
    return kind(n, sets, [costs.get(i, 1) for i in range(items)]) if costs and kind.has_value else kind(n, sets)


def _by_rows(header: Line, rows: int, columns: int, lines: list[Line]) -> HittingSet:
    """The cost of each column, then for each row a count and the columns that cover it. Line breaks mean nothing."""
    header.promise(rows + columns, columns)
    words, promised = ((line, word) for line in lines for word in line.words), f"the header's {plural(rows, 'row')}"
    try:
        costs, sets = [Line.cost(*next(words)) for _ in range(columns)], []
        for _ in range(rows):
            size = Line.whole(*next(words), "the length of a row", 0, columns)
            sets.append([Line.whole(*next(words), "a column", 1, columns) - 1 for _ in range(size)])
    except StopIteration:
        raise [header, *lines][-1].error(f"the file ends short of {promised}") from None
    if extra := next(words, None):
        raise extra[0].error(f"the file goes on after {promised}")
    return HittingSet(columns, sets, costs)


def _by_columns(header: Line, rows: int, columns: int, lines: list[Line]) -> HittingSet:
    """As in the rail files: a line for each column, with its cost, a count and the rows that it covers."""
    header.promise(rows + columns, columns)
    sets: list[list[int]] = [[] for _ in range(rows)]
    for column, line in enumerate(lines):
        for word in line.words[2:]:
            sets[line.whole(word, "a row", 1, rows) - 1].append(column)
    return HittingSet(columns, sets, [line.cost(line.words[0]) for line in lines])


def _bare_cover(header: Line, n: int, m: int, lines: list[Line], triples_only: bool, notices: list[str]) -> HittingSet:
    """A file that starts with two bare counts, in whichever layout fits. The likeliest one names any fault."""
    layouts: list[Any] = [_by_rows]
    are_triples = len(lines) > 0 and all(len(line.words) == 3 for line in lines)
    if are_triples or not triples_only:
        layouts.insert(0 if are_triples or len(lines) == m else 1, partial(_one_set_a_line, HittingSet, notices))
    if len(lines) == m > 0 and all(line.words[2:] and line.words[1] == str(len(line.words) - 2) for line in lines):
        layouts.insert(0, _by_columns)
    readings, errors = {}, []
    for layout in layouts:
        try:
            readings[layout] = layout(header, n, m, lines)
        except InputError as error:
            errors.append(error)
    if not readings:
        hint = " (a file with one set a line starts with `p set-cover ELEMENTS SETS`)"
        raise InputError(f"{errors[0]}{hint if len(layouts) == 1 and len(lines) == m else ''}")
    if len(readings) > 1:
        remedy = "for OR-Library's by rows, move a line break; else write one set a line, below a `p` line"
        raise header.error(f"this reads in more than one layout: {remedy}")
    if triples_only and not readings.keys() & {_by_rows, _by_columns}:
        notices.append("read as Steiner triple covering: each line is an element, and lists its three sets")
    return next(iter(readings.values()))
