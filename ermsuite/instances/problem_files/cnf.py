"""DIMACS CNF. The header's count of clauses decides between the readings of a file with stray or missing zeros."""

from ermsuite.instances.lines import data_in, lines_of
from ermsuite.instances.opening import File
from ermsuite.reductions.problems.base import plural
from ermsuite.reductions.problems.sat import SAT


def read_cnf(file: File, notices: list[str]) -> SAT:
    header = next(lines := data_in(lines_of(file, end="%"), notices))
    n, m = header.counts("p cnf VARIABLES CLAUSES", "cnf")
    header.promise(3 * n + m, 2 * n)
    rows = [[line.whole(word, "a literal", -n, n) for word in line.words] for line in lines]
    if len(clauses := _between_zeros([literal for row in rows for literal in row])) == m:
        return SAT(n, clauses)
    if len(filled := list(filter(None, clauses))) == m:
        notices.append(f"ignored {plural(len(clauses) - m, 'stray 0')}, which the header does not count")
        return SAT(n, filled)
    if len(by_line := [clause for row in rows for clause in _between_zeros(row) if clause]) == m:
        unclosed = sum(row[-1] != 0 for row in rows)
        notices.append(f"read each line as a clause: the closing 0 is missing on {plural(unclosed, 'line')}")
        return SAT(n, by_line)
    raise header.error(f"the header says {plural(m, 'clause')}, but the file has {len(filled):,}")


def _between_zeros(literals: list[int]) -> list[list[int]]:
    zeros = [at for at, literal in enumerate(literals) if not literal]
    clauses = [literals[zero + 1 : end] for zero, end in zip([-1, *zeros], [*zeros, len(literals)])]
    return clauses if clauses[-1] else clauses[:-1]
