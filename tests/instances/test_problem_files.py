import re
from fractions import Fraction
from random import Random

import networkx
import pytest

from ermsuite import InputError
from ermsuite.instances.problem_files import read_problem
from ermsuite.reductions import reduce
from ermsuite.reductions.table import classes_reached


@pytest.fixture
def read(tmp_path, flags):
    def read(name, content, **options):
        path = tmp_path / "source.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_problem(name, path, **options)

    return read


def named_edges(problem):
    return {frozenset(str(problem.items[end]) for end in edge) for edge in problem.scopes}


PATH = {frozenset("12"), frozenset("23"), frozenset("34")}


@pytest.mark.parametrize(
    "text",
    [
        "c a path\np edge 4 3\ne 1 2\ne 2 3\ne 3 4\n",
        "\ufeffP COL\t4 3  \r\n\r\nE 2 1\r\nc between\r\ne\t3\t2\r\ne 03 4",
        b"c caf\xe9\rp edge 4 3\re 1 2\re 2 3\re 3 4\r",
        "p edge 4 6\ne 1 2\ne 2 1\ne 2 3\ne 3 2\ne 3 4\ne 4 3\n",
        "p edge 4 3\ne 1 2\ne 2 1\ne 2 3\ne 3 2\ne 3 4\ne 4 3\n",
        "p edge 4 6\ne 1 2\ne 2 3\ne 3 4\n",
        "A path\np edge 4 3\ne 1 2\ne 2 3\ne 3 4\n",
        "p td 4 3\n1 2\n2 3\n3 4\n",
        "# SNAP\n3\t4\n1\t2\n2\t3\n",
        "1 2\n2 3\n3 4\n",
        "to,from\n1,2\n2,3\n3,4\n",
        "My graph\n\nSource;Target\n1;2\n;\n2;3\n3;4\n",
        'from,to,weight\n"1","2",0.5\n2, 3,1\n3,4,7\n',
        "1 2 {}\n2 3 {'weight': 2, 'colour': 'red'}\n3 4 {}\n",
    ],
)
def test_graphs_as_people_save_them(read, text):
    problem, _ = read("coloring", text)
    assert list(problem.items) == [1, 2, 3, 4]
    assert named_edges(problem) == PATH


def test_edge_lists_keep_names_and_lone_vertices(read, tmp_path):
    problem, _ = read("coloring", "c d\np q\nlone\ne c\n")
    assert problem.items == ("c", "d", "p", "q", "lone", "e")
    assert named_edges(read("coloring", "New York,Boston\nBoston,Salem\n").problem) == {
        frozenset(["New York", "Boston"]),
        frozenset(["Boston", "Salem"]),
    }
    assert len(read("coloring", "node1 node2\nnode2 node3\n").problem.scopes) == 2
    networkx.write_edgelist(networkx.les_miserables_graph(), tmp_path / "miserables.txt")
    assert read_problem("coloring", tmp_path / "miserables.txt").problem.summary == "77 vertices, 254 edges"


def test_whatever_is_dropped_is_said(read):
    text = "p edge 3 4\nn 1 2.5\ne 1 2\ne 2 1\ne 3 3\ne 2 3\n"
    problem, notices = read("vertex-cover", text)
    assert problem.costs is None
    assert notices == (
        "dropped 1 self-loop, at vertex 3",
        "dropped 1 repeated edge",
        "ignored 1 vertex weight; --weighted uses them",
    )
    problem, notices = read("vertex-cover", text, weighted=True, complement=True)
    assert (problem.costs, problem.scopes) == ((Fraction(5, 2), 1, 1), [[0, 2]])
    assert "2 vertices without an n line" in notices[-1]


@pytest.mark.parametrize(
    ("body", "notice"),
    [
        ("1 -2 0\n2 3 0\n", None),
        ("1 -2 0 2\n3 0\n%\n0\n\n", None),
        ("1 -2\n 0\nc between\n2 3\n 0\n", None),
        ("1 -2 0\n2 3", None),
        ("1 -2 0\n2 3 0\n0\n", "stray 0"),
        ("1 -2 \n2 3 0\n", "missing on 1 line"),
    ],
)
def test_cnf_oddities(read, body, notice):
    problem, notices = read("sat", f"c a formula\np cnf 3  2 \n{body}")
    assert problem.clauses == ((1, -2), (2, 3))
    assert [notice in each for each in notices] == [True] * bool(notice)


def test_an_empty_clause_that_the_header_counts_is_kept(read):
    assert read("sat", "p cnf 1 2\n1 0\n0\n").problem.obstacle == "clause 2 is empty"


def test_or_library_and_steiner_layouts(read):
    or_library = " 2 3\n 4 5\n 6\n 2 1\n 3 1\n 2\n"
    cover, hitting = read("set-cover", or_library).problem, read("hitting-set", or_library).problem
    assert (cover.sets, cover.costs) == (((0,), (1,), (0,)), (4, 5, 6))
    assert (hitting.sets, hitting.costs) == (((0, 2), (1,)), (4, 5, 6))
    steiner = "4 2\n1 2 3\n2 3 4\n"
    cover, notices = read("set-cover", steiner)
    assert cover.sets == ((0,), (0, 1), (0, 1), (1,)) and "Steiner" in notices[0]
    for name in ("hitting-set", "set-splitting", "exact-cover"):
        assert read(name, steiner).problem.sets == ((0, 1, 2), (1, 2, 3))


def test_one_set_a_line(read):
    problem, _ = read("set-cover", "p set-cover 3 4\nw 2 1/3\n1 2\n{2, 3}\n3 0\n0\n")
    assert (problem.sets, problem.costs) == (((0, 1), (1, 2), (2,), ()), (1, Fraction(1, 3), 1, 1))


def test_equations(read):
    problem, _ = read("zero-one-ip", "x1,x2,x3,side\n1 0 1 = 1\n0,1,1,0\n,,,\n1\t1\t0=1\n")
    assert (problem.A.tolist(), problem.c.tolist()) == ([[1, 0, 1], [0, 1, 1], [1, 1, 0]], [1, 0, 1])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("coloring", "p edge 3 2\ne 1 2\n\ne 2 4\n", "line 4: a vertex must be a whole number from 1 to 3"),
        ("coloring", "p edge 3 1\ne 0 1\n", "line 2: a vertex"),
        ("coloring", "p edge 3 1\ne 1\n", "line 2: expected `e VERTEX VERTEX`"),
        ("coloring", "c cut short\np edge 4 5\ne 1 2\n", "line 2: the header says 5 edges, but the file has 1"),
        ("coloring", "p edge 3 1\np edge 3 1\ne 1 2\n", "line 2: expected `e"),
        ("coloring", "e 1 2\np edge 3 1\n", "line 1: the p line must come before"),
        ("coloring", "c no header\ne 1 2\n", "line 2: a DIMACS graph needs"),
        ("coloring", "p cnf 3 1\n1 2 0\n", "line 1: expected `p edge"),
        ("coloring", "p edge 2 1\nn 1 -3\ne 1 2\n", "line 2: a cost"),
        ("coloring", "p edge 999999999 5\nnever read", "line 1: .* past the limit"),
        ("coloring", "p edge 2000 999999999\n", "line 1: .* past the limit"),
        ("coloring", "4 3\n1 2\n2 3\n3 4\n", "line 1: this may be an edge, or the numbers"),
        ("coloring", "4\n1 2\n2 3\n3 4\n", "line 1: this may be a vertex, or a count"),
        ("coloring", "left right\n1 2\n2 3\n", "line 1: this may be a header"),
        ("coloring", "0 1 1 0\n1 0 0 1\n", "line 1: expected two vertices"),
        ("coloring", "0 1 1\n1 0 0\n1 0 0\n", "adjacency matrix"),
        ("coloring", "1 2\n2,3\n3 4\n", "line 2: this line has another separator"),
        ("coloring", "1,2\n2 3\n3,4\n", "line 2: this line has another separator"),
        ("coloring", "1 2\n2 3 4\n", "line 2: some edges have a third column"),
        ("coloring", "", "found no edge"),
        ("coloring", "p edge 2 1\ne 1 2\n".encode("utf-16-le"), "not UTF-8"),
        ("sat", "p cnf 2 1\n1 3 0\n", "line 2: a literal must be a whole number from -2 to 2"),
        ("sat", "p cnf 2 3\n1 2 0\n", "line 1: the header says 3 clauses, but the file has 1"),
        ("sat", "1 2 0\n", "line 1: expected `p cnf"),
        ("sat", "p cnf 10000000 1\n1 0\n", "line 1: .* past the limit"),
        ("set-cover", "2 3\n1 1 1\n2 1 2\n2 2\n", "line 4: the file ends short"),
        ("set-cover", "1 2\n1 1\n1 3\n", "line 3: a column must be"),
        ("set-cover", "1 2\n1 1\n1 2\n7\n", "line 4: the file goes on"),
        ("set-cover", "4 2\n1 2\n3 4\n", "starts with `p set-cover"),
        ("set-cover", "999999999 999999999\n", "line 1: .* past the limit"),
        ("set-cover", "1 999999\n", "line 1: .* past the limit"),
        ("hitting-set", "p hitting-set 2 2\n1 2\n", "line 1: the header says 2 sets"),
        ("hitting-set", "p hs 2 1\n1 0 2\n", "line 2: an element must be"),
        ("hitting-set", "2 2\n2 1\n1 2\n1 1\n1\n", "line 5"),
        ("zero-one-ip", "1 0 = 1\n1 2 = 1\n", "line 2: expected 0s and 1s"),
        ("zero-one-ip", "1 0 = 1\n1 = 1\n", "line 2: this equation has 1"),
    ],
)
def test_a_malformed_file_gets_its_line(read, name, text, message):
    with pytest.raises(InputError, match=message):
        read(name, text)


def test_a_complement_past_the_limit_is_refused_from_the_header(read):
    with pytest.raises(InputError, match=r"line 1: .* past the limit"):
        read("vertex-cover", "p edge 5000 1\ne 1 2\n", complement=True)


def test_counts_that_the_file_does_not_back_cost_nothing(read):
    assert read("set-cover", "p set-cover 400000000 1\n1\n").problem.obstacle == "element 2 is in no set"


def test_an_exact_cover_may_have_many_sets(read):
    problem, _ = read("exact-cover", "p exact-cover 1 40000\n" + "1\n" * 40_000)
    assert len(reduce(problem, "threshold").sample) == 5


VALID = [
    ("coloring", "c x\np edge 4 3\nn 1 2\ne 1 2\ne 2 3\ne 3 4\n"),
    ("vertex-cover", "source,target\na,b\nb,c\n"),
    ("coloring", "1 2\n2 5\n3 4\n"),
    ("sat", "p cnf 3 2\n1 -2 0\n2 3 0\n%\n0\n"),
    ("set-cover", "2 3\n4 5 6\n2 1 3\n1 2\n"),
    ("hitting-set", "4 2\n1 2 3\n2 3 4\n"),
    ("hitting-set", "p hitting-set 3 2\nw 1 0.5\n1 2\n3\n"),
    ("exact-cover", "p exact-cover 3 2\n1 2\n3\n"),
    ("set-splitting", "3 2\n1 2\n2 3\n"),
    ("zero-one-ip", "1 0 1 = 1\n0 1 1 = 0\n"),
]
SCRAPS = [
    *'012349- \n\t\r,;"{}%#=cpenw',
    "",
    "",
    "1e999",
    "9" * 5000,
    "99999999999",
    "nan",
    "1/0",
    "²",
    "٣",
    "\x1c",
    "\0",
]


@pytest.mark.parametrize(("name", "text"), VALID)
def test_a_damaged_file_gives_a_sample_or_one_clear_error(read, name, text, rounds=250):
    random, targets, outcomes = Random(text), classes_reached(name), set()
    for _ in range(rounds):
        pieces = re.findall(r"\s|\S+", text)
        for _ in range(random.randint(1, 4)):
            at = random.randrange(len(pieces) + 1)
            pieces[at : at + random.choice([0, 1, 1, 3])] = [random.choice(SCRAPS)]
        try:
            problem, _ = read(name, "".join(pieces))
            outcomes.add(len(reduce(problem, random.choice(targets)).row_meanings) > 0)
        except InputError as error:
            assert "\n" not in str(error) and len(str(error)) < 500
            outcomes.add(False)
    assert outcomes == {True, False}


def test_the_reference_files_read_as_their_authors_meant(instances):
    def read(name, file, **options):
        return read_problem(name, instances / file, **options).problem

    for path in (instances / "graphs").iterdir():
        lines = [line.split() for line in path.read_text().splitlines() if line.startswith("e")]
        assert named_edges(read("coloring", path)) == {frozenset(ends) for _, *ends in lines if ends[0] != ends[1]}
    for path in (instances / "cnf").iterdir():
        satisfiable = path.name.startswith(("uf", "ii"))
        assert read("sat", path).solve(threads=1).status == ("optimal" if satisfiable else "infeasible"), path
    assert {len(clause) for clause in read("sat", "cnf/dubois100.cnf").clauses} == {3}
    for name in ("set-cover", "hitting-set"):
        assert [read(name, f"setcover/{file}.txt").solve(threads=1).value for file in ("stein9", "stein15")] == [5, 9]
    assert read("set-cover", "setcover/scp41.txt").solve(threads=2).value == 429
    assert read("vertex-cover", "graphs/johnson8-2-4.clq", complement=True).solve(threads=1).value == 28 - 4
