"""LIBSVM: a label, then `index:value` for each entry that is not zero. Numerals stay text, so none is rounded."""

from collections import defaultdict

import numpy as np

from ermsuite.core.errors import InputError
from ermsuite.instances.columns import Column, TextColumn
from ermsuite.instances.numerals import NUMERAL, Notation, quoted
from ermsuite.instances.opening import File
from ermsuite.instances.raw import MAX_COLUMNS, Declared, RawTable, ReadOptions, check_size


def read(file: File, options: ReadOptions) -> RawTable:
    labels: list[str] = []
    lines = []
    entries: defaultdict[int, dict[int, str]] = defaultdict(dict)
    last = 0
    for line, text in enumerate(file.lines(), 1):
        if not (fields := text.partition("#")[0].split()):
            continue
        if ":" in fields[0]:
            raise InputError(f"line {line} starts with {quoted(fields[0])}, not with a label")
        if "," in fields[0] and all(map(NUMERAL.fullmatch, fields[0].split(","))):
            raise InputError(
                f"line {line} has several labels, {quoted(fields[0])}: write one, such as 1 or 0, on each line"
            )
        for field in fields[1:]:
            index, _, value = field.partition(":")
            if index == "qid":
                continue
            if not (value and index.isdecimal()):
                raise InputError(f"line {line}: {quoted(field)} is not of the form index:value")
            if len(index) > 20 or (j := int(index)) >= MAX_COLUMNS:
                raise InputError(f"line {line}: the index {quoted(index)} is past the limit of {MAX_COLUMNS:,} columns")
            if len(labels) in entries[j]:
                raise InputError(f"line {line} gives the index {j} twice")
            entries[j][len(labels)] = value
            last = max(last, j)
        labels.append(fields[0])
        lines.append(line)
        check_size(len(labels), last + 1, len(file.data))
    indices, notation = range(0 if 0 in entries else 1, last + 1), Notation(options.notation.missing)
    columns = {str(j): sparse_column(len(labels), entries[j], notation) for j in indices}
    declared = dict.fromkeys(columns, Declared(True))
    columns["label"] = TextColumn.of(labels, notation)
    return RawTable(columns, sparse=True, declared=declared, line_of=lines.__getitem__)


def sparse_column(rows: int, entries: dict[int, str], notation: Notation) -> Column:
    """A column that is zero in all rows but these."""
    given = TextColumn.of([*entries.values(), *["0"] * (len(entries) < rows)], notation)
    codes = np.full(rows, given.codes[-1] if rows else 0, dtype=np.min_scalar_type(len(given.texts)))
    codes[list(entries)] = given.codes[: len(entries)]
    return TextColumn(given.texts, codes, notation)
