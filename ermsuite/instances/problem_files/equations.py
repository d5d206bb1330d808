"""A 0-1 integer program: a line for each equation, with its coefficients and then its right-hand side."""

import re

from ermsuite.instances.lines import data_in, lines_of
from ermsuite.instances.opening import File
from ermsuite.reductions.problems.equations import ZeroOneIP


def read_equations(file: File, notices: list[str]) -> ZeroOneIP:
    rows: list[bytes] = []
    for line in data_in(lines_of(file), notices):
        words = re.findall(r"[^\s,;]+", re.sub(r"=(?=\W*[01]\W*$)", " ", line.text))
        if len(words) < 2 or not set(words) <= {"0", "1"}:
            raise line.expected("0s and 1s, as in `1 0 1 = 1`")
        if rows and len(words) != len(rows[0]):
            raise line.error(f"this equation has {len(words) - 1} coefficients, but the first has {len(rows[0]) - 1}")
        rows.append(bytes(map(int, words)))
    return ZeroOneIP([list(row[:-1]) for row in rows], [row[-1] for row in rows])
