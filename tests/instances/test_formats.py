import itertools
import random
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn import datasets

from ermsuite import InputError, Sample
from ermsuite.instances.builtin import BUILTIN
from ermsuite.instances.tables import read_dataset, read_sample
from ermsuite.instances.writing import write_sample

ARFF = """% a comment
@RELATION test
@attribute 'a b' NUMERIC % another
@attribute code {1, 2, 'x, y', NA}
@attribute on {FALSE,TRUE}
@attribute class {no,yes}
@data
1.5, 2, TRUE, yes
0.10000000000000000001,'x, y',FALSE,"no"
{1 NA, 3 'yes'}
"""
LIBSVM = "# comment\n-1\n+1 1:0.5 3:2 # note\n-1 qid:4 2:-1e-3\n"
PLA = "# comment\n.i 3\n.o 1\n.ilb a b c\n.ob f\n.p 3\n1-1 1\n000 -\n010 0\n.e\n"
CSV = 'Title\nage;"kind";y\n1,5;red;yes\n2;blue;no\n\n3;red;no\n4e1;blue;yes\n'


@pytest.fixture
def file(tmp_path):
    def file(content):
        path = tmp_path / "table"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return file


def workbook(path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("data")
    for row in [[None, "Title"], [], [None, "a", "ok", "y"], [None, 5.1, True, "u"], [], [None, 2, False, "v"]]:
        sheet.append(row)
    book.create_sheet("other").append([7, 1])
    book.save(path)
    return path


def parquet(path):
    pq.write_table(
        pa.table(
            {
                "narrow": pa.array([5.1, None, 2], pa.float32()),
                "long": [2**53 + 1, 0, 1],
                "money": [Decimal("0.10"), Decimal(1), Decimal(2)],
                "code": pa.array(["1", "2", "2"]).dictionary_encode(),
                "nested": [[1], [2], []],
                "y": [True, False, False],
            }
        ),
        path,
    )
    return path


def test_arff_has_the_declared_types(file):
    sample = read_sample(file(ARFF))
    assert sample.features == ("a b", "code=1", "code=2", "code=x, y", "code=NA", "on")
    assert sample.X.tolist() == [[1.5, 0, 1, 0, 0, 1], [0.1, 0, 0, 1, 0, 0], [0, 0, 0, 0, 1, 0]]
    assert sample.table.column(0)[1] == Fraction("0.10000000000000000001")
    assert sample.y.tolist() == [True, False, True]


def test_libsvm(file):
    sample = read_sample(file(LIBSVM))
    assert (sample.X.tolist(), sample.y.tolist()) == ([[0, 0, 0], [0.5, 0, 2], [0, -0.001, 0]], [False, True, False])


@pytest.mark.parametrize("kind", ["f", "fd", "fr", "fdr", "r", "dr"])
def test_pla_types(file, kind):
    on, off, free = {(1, 0, 1), (1, 1, 1)}, {(0, 1, 0)}, {(0, 0, 0)} if "d" in kind else set()
    rest = set(itertools.product([0, 1], repeat=3)) - free
    on, off = on if "f" in kind else rest - off, off if "r" in kind else rest - on
    sample = read_sample(file(f".type {kind}\n{PLA}"))
    assert sample.features == ("a", "b", "c")
    assert sorted(map(tuple, sample.X[sample.y])) == sorted(on)
    assert sorted(map(tuple, sample.X[~sample.y])) == sorted(off)


def test_xlsx(tmp_path):
    path = workbook(tmp_path / "book.xlsx")
    dataset = read_dataset(path)
    assert (dataset.sample.features, dataset.sample.X.tolist()) == (("a", "ok"), [[5.1, 1], [2, 0]])
    assert "'data'" in dataset.notes[0]
    assert read_sample(path, sheet="other").X.tolist() == [[7]]


def test_parquet(tmp_path):
    sample = read_sample(parquet(tmp_path / "t.parquet"), ignore="nested", drop_missing=True)
    assert sample.features == ("narrow", "long", "money", "code=1", "code=2")
    assert sample.X[0].tolist() == [5.1, 2**53, 0.1, 1, 0]
    assert (sample.table.column(1)[0], sample.y.tolist()) == (2**53 + 1, [True, False])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 1000000000000:1\n0 1:1\n", "line 1: an index must be a whole number from 0 to 99999"),
        ("1 99999:1\n" * 3000, "cells.*limit"),
        ("1 1:1 1:2\n", "index 1 twice"),
        ("1 1:1\n0 1:x\n", "row 2, column '1'.*not a number"),
        (".i 64\n.o 1\n" + "-" * 64 + " 1\n", r"2\^64 rows"),
        (".i 64\n.o 1\n.type fr\n" + "-" * 64 + " 1\n", "rows: the limit is"),
        (".i 99999999999\n.o 1\n", "limit"),
        (".i 2\n.o 2\n11 10\n", "only one is supported"),
        (".i 2\n.o 1\n1x 1\n", "line 3"),
        (".i 2\n.o 1\n.p 2\n11 1\n", "announces"),
        (ARFF.replace("1.5, 2,", "1.5, 3,"), r"row 1 \(line 8\), column 'code'.*declares"),
        (ARFF.replace("1.5, 2,", "x, 2,"), "column 'a b'.*not a number"),
        (ARFF.replace("1.5, 2,", "1.5,"), "line 8 has 3 fields"),
        (ARFF.replace("{1 NA", "{4 NA"), "line 10"),
        (ARFF.replace("NUMERIC", "relational"), "line 3"),
        ("a," * 200_000 + "y\n", "columns.*limit"),
    ],
    ids=lambda text: text[:24],
)
def test_bad_and_oversized_files_are_refused(file, text, message):
    with pytest.raises(InputError, match=message):
        read_sample(file(text))


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
def test_hostile_sizes_are_refused_under_a_cap_on_memory(tmp_path):
    texts = ["1 1000000000000:1\n", "1 99999:1\n" * 3000, "a,y\n1e999999999,1\n", ".i 40\n.o 1\n" + "-" * 40 + " 1\n"]
    texts.append(
        "@relation r\n" + "".join(f"@attribute a{j} real\n" for j in range(20_000)) + "@data\n" + "{}\n" * 10**5
    )
    for number, text in enumerate(texts):
        (tmp_path / str(number)).write_text(text)
    script = (
        "import resource, sys, psutil, ermsuite.cli.solve; from ermsuite.cli.main import main;"
        "ermsuite.instances.tables.read_sample('iris', positive='setosa');"  # Arrow reserves its address space
        "resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**27,) * 2);"
        "print([main(['solve', 'box', path]) for path in sys.argv[1:]])"
    )
    finished = subprocess.run([sys.executable, "-c", script, *tmp_path.iterdir()], capture_output=True, text=True)
    assert finished.stdout == "[2, 2, 2, 2, 2]\n" and "fit in memory" not in finished.stderr


def damaged(data, rng):
    data = bytearray(data)
    pieces = [
        *(bytes([byte]) for byte in b"\"'\n\r,;:{}%#-. \t?09e\\\0\xff"),
        b"1e999999",
        b"9" * 30,
        "²".encode(),
        b"",
    ]
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(data) + 1)
        data[at : at + rng.choice([0, 0, 1, 1, 5, 40])] = rng.choice(pieces)
    return bytes(data)


@pytest.mark.parametrize("name", ["arff", "libsvm", "pla", "listed pla", "csv", "xlsx", "parquet"])
def test_damaged_files_are_read_or_refused_cleanly(file, tmp_path, name):
    texts = {"arff": ARFF, "libsvm": LIBSVM, "pla": PLA, "listed pla": ".type fdr\n" + PLA, "csv": CSV}
    writer = workbook if name == "xlsx" else parquet
    original = texts[name].encode() if name in texts else writer(tmp_path / "whole").read_bytes()
    rng, refused = random.Random(0), 0
    for _ in range(300):
        try:
            sample = read_sample(file(damaged(original, rng)), boolean=rng.random() < 0.5, drop_missing=True)
            assert np.isfinite(sample.X).all() and len(sample.X) == len(sample.y) > 0
        except InputError as error:
            assert "\n" not in str(error)
            refused += 1
    assert refused


@pytest.mark.parametrize("name", BUILTIN)
def test_built_in_sets_equal_scikit_learns(name):
    theirs = getattr(datasets, f"load_{name.replace('-', '_')}")()
    sample = read_sample(name, positive=theirs.target_names[1])
    assert np.array_equal(sample.X, theirs.data) and np.array_equal(sample.y, theirs.target == 1)
    assert len(set(sample.features)) == theirs.data.shape[1]


def test_written_samples_read_back_exactly(tmp_path):
    X = [[Fraction(1, 3), "0.10000000000000001", 1], [10**30 + 1, 1e-20, 0], [-2, 1e22, 1]]
    sample = Sample(X, [0, 1, 1], [Fraction(2, 7), 0, 1.5], features=["a,b", "2", "=SUM(A1)"])
    write_sample(sample, tmp_path / "s.csv", comment="made by, a, b, c, d\nseed 1")
    again = read_sample(tmp_path / "s.csv")
    assert again.features == ("a,b", "2", "'=SUM(A1)")
    assert all(np.array_equal(again.table.column(j), sample.table.column(j)) for j in range(3))
    assert (again.y.tolist(), again.weights.tolist(), again.weight_unit) == ([0, 1, 1], [4, 0, 21], Fraction(1, 14))
