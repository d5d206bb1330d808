"""The one way into a user's file, be it a table or a problem: unpack it, decode it, and go through its lines."""

import bz2
import codecs
import gzip
import lzma
import mmap
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any

import webencodings

from ermsuite.core.errors import InputError
from ermsuite.core.options import spelled

MAX_BYTES, MAX_UNPACKED_BYTES = 4_000_000_000, 1_000_000_000
_WORTH_MAPPING, _PIECE = 2**24, 2**16  # bytes: mapping spares a long file its copy, and a piece stays in the cache
_LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")


@dataclass
class File:
    """As text, it is in `charset`, or in the one that its BOM names."""

    data: bytes | mmap.mmap
    charset: str = "UTF-8"
    errors: str = "strict"

    @cached_property
    def utf8(self) -> bytes | mmap.mmap:
        pieces = (self.data[at : at + _PIECE] for at in range(0, len(self.data), _PIECE))
        codec = codecs.lookup(self.charset)
        texts, encoding = webencodings.iter_decode(pieces, webencodings.Encoding(codec.name, codec), self.errors)
        return self.data if encoding.name == "utf-8" else b"".join(map(str.encode, texts))

    def lines(self) -> Iterator[str]:
        """Each with its own ending, which may be LF, CRLF or CR."""
        try:
            for found in _LINE.finditer(self.utf8):
                if "\0" in (line := found[0].decode("utf-8", self.errors)):
                    raise UnicodeError
                yield line.removeprefix("\ufeff")
        except UnicodeError:
            raise InputError(
                f"the file is not {self.charset} text: save it as UTF-8, give it the suffix of its format or "
                f"compression, or name a table's character set, as in {spelled('charset', 'cp1252')}"
            ) from None

    def blocks(self, first: int, size: int) -> Iterator[memoryview]:
        """Whole lines from the one numbered `first` on, as UTF-8, about `size` bytes at a time."""
        start = next(islice(_LINE.finditer(self.utf8), first - 1, None)).start()
        while start < len(self.utf8):
            end = rest.end() if (rest := _LINE.match(self.utf8, start + size)) else len(self.utf8)
            yield memoryview(self.utf8)[start:end]
            start = end


def _only_member(path: Path) -> IO[bytes]:
    archive = zipfile.ZipFile(path)
    names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX/")]
    if len(names) != 1:
        raise InputError(f"the archive holds {len(names)} files, not one: unpack the one that you mean")
    return archive.open(names[0])


_UNPACKERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _only_member}


def suffix_of(path: Path) -> str:
    """The suffix that tells the format: `.csv` for both t.csv and t.CSV.gz."""
    return (Path(path.stem) if path.suffix.lower() in _UNPACKERS else path).suffix.lower()


def content_of(path: Path) -> bytes | mmap.mmap:
    """The bytes of a file, unpacked if its suffix says that it is compressed."""
    try:
        if (size := path.stat().st_size) > MAX_BYTES:
            raise InputError(f"the file is larger than the limit of {MAX_BYTES:,} bytes")
        if not (path.is_file() or path.is_fifo()):
            raise InputError("this is a folder or a device, not a file")
        if (unpack := _UNPACKERS.get(path.suffix.lower())) is None:
            with path.open("rb") as file:
                return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if size > _WORTH_MAPPING else file.read()
        with unpack(path) as file:
            if file.seek(MAX_UNPACKED_BYTES + 1) > MAX_UNPACKED_BYTES:  # seeking unpacks without keeping anything
                raise InputError(f"the file unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes")
            file.seek(0)
            return file.read()
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot read it: {getattr(error, 'strerror', None) or error}") from None


@contextmanager
def naming(source: str | os.PathLike[str]) -> Iterator[None]:
    """Put the file's name before any message about it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
