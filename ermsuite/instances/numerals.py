"""What the text of one cell says as an ordered value: a number, perhaps with a unit, or a date."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from ermsuite.core.errors import InputError
from ermsuite.core.numbers import LARGEST, MAX_DIGITS, SMALLEST, exact
from ermsuite.core.options import spelled
from ermsuite.core.rules.sources import MISSING

DATE, DURATION, SECONDS_A_DAY = "date", "duration", 86_400  # dates count in days since 1970, durations in seconds
SAFE_DIGITS, PRINTED_DIGITS = 15, 17  # up to the first, a numeral is its float's shortest form; the second fix a float
NUMERAL = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)

_LEAST, _GREATEST = float(SMALLEST), float(LARGEST)
_NUMERALS_TO_JUDGE = 200
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_TYPESET = str.maketrans("\u2212\u2013\xa0\u202f\u2009\u2019", "--   '")
_SWAPPED_MARKS = str.maketrans(".,", ",.")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([, '])\d{3}(?:\1\d{3})*(\.\d*)?", re.ASCII)
_DECIMAL = r"[-+]?(?:\d*|\d{{1,3}}(?:[{1} ']\d{{3}})+)[{0}]\d+(?:[eE][-+]?\d+)?"  # with a mark, and the other
_RATIO = re.compile(r"-?\d+/[1-9]\d*", re.ASCII)
_CURRENCY = r"(?:[A-Z]{0,2}[$£¥\u20a0-\u20bf]|(?:USD|EUR|GBP|CHF|JPY) )"
_SYMBOL = rf"{_CURRENCY}|[%‰¢]|°[CF]?|[kmµ]?g|[kcm]?m|ms|ml|min|lbs?"
_AMOUNT = r"[-+]?[.,]?[0-9](?:[0-9.,]|[ '][0-9]{3})*+(?:[eE][-+]?[0-9]+)?"
_MEASURE = re.compile(rf"([-+]?)({_CURRENCY})? ?({_AMOUNT})( ?(?:{_SYMBOL})| [^\W\d]+(?:/\w+)?)?")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"\d+:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?"
_ISO_DATE = re.compile(r"(\d{4})[-/](\d\d?)(?:[-/](\d\d?))?([ T].+)?", re.ASCII)
_DATE_LIKE = re.compile(
    rf"(?:\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}|(?:19|20)\d\d-(?:0\d|1[012])|\d\d?\.?[- ]{_MONTH}[- ]\d{{2,4}}"
    rf"|{_MONTH} (?:\d\d?, )?\d{{4}})(?:,?[ T]{_CLOCK}.*)?|{_CLOCK}",
    re.ASCII | re.IGNORECASE,
)
_NUMBER_LIKE = re.compile(
    rf"[-+]?(?:{_CURRENCY} ?)?(?:{_AMOUNT}(?:/[0-9]+)?(?: ?(?:{_SYMBOL}))?|(?i:inf|infinity))"
    rf"|{_CURRENCY}?\({_CURRENCY}?{_AMOUNT}%?\)"
)


@dataclass(frozen=True)
class Notation:
    """How cells are written. The decimal mark was `given` by the user, or is only `presumed`, or numerals show it."""

    missing: frozenset[str] = MISSING
    mark: str = "."
    given: bool = False
    presumed: bool = False

    @cached_property
    def codes(self) -> set[float]:
        """The numbers that mark a gap, however they are written: -999 is also -999.0."""
        return set(map(float, filter(NUMERAL.fullmatch, (mark.replace(",", ".") for mark in self.missing))))

    def numeral(self, text: str) -> re.Match[str] | None:
        return NUMERAL.fullmatch(text if self.mark == "." else text.translate(_SWAPPED_MARKS))

    def is_gap(self, text: str) -> bool:
        numeral = self.codes and self.numeral(text)
        return float(numeral[0]) in self.codes if numeral else text.casefold() in self.missing

    def shown_by(self, cells: Iterable[str], separator: str, width: int) -> "Notation":
        """With the decimal mark that the cells show. 1,234 and 1.234 show none, but semicolons go with commas."""
        marked = (_bare(cell) for cell in cells if "," in cell or "." in cell)
        numerals = list(islice(filter(looks_numeric, marked), _NUMERALS_TO_JUDGE))
        clear = [numeral for numeral in numerals if not _MAYBE_THOUSANDS.fullmatch(numeral)]
        points, commas = (sum(bool(re.fullmatch(_DECIMAL.format(*marks), x)) for x in clear) for marks in (".,", ",."))
        is_comma = commas > points if clear else separator == ";" and numerals and (width > 1 or "," in numerals[0])
        shown = replace(self, mark="," if is_comma else ".", presumed=bool(separator) and not points + commas)
        return self if self.given else shown

    def doubt(self, texts: list[str]) -> tuple[str, str] | None:
        """Beside 950, the numeral 1.200 is as likely to be 1200 as 1.2. This is that numeral, and what to say."""
        marked = [text for text in texts if self.mark in text] if self.presumed else []
        if not marked or not all(_MAYBE_THOUSANDS.fullmatch(_bare(text)) for text in marked):
            return None
        has_whole = any(re.fullmatch(r"[-+]?\d{2,3}", _bare(text)) for text in texts)
        return (marked[0], _ask_for_the_mark(marked[0])) if has_whole else None


POINT = Notation()


class Value(NamedTuple):
    """`long` is the number as written, if the nearest float stands for another. It may be that float, `printed`."""

    nearest: float
    long: Fraction | None = None
    printed: bool = False
    unit: str = ""


def quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:37] + "...")


def looks_numeric(text: str) -> bool:
    """Whether a person would take this for a number, an amount or a date, under any convention."""
    return bool(_NUMBER_LIKE.fullmatch(text.translate(_TYPESET)) or _DATE_LIKE.fullmatch(text))


def are_short_decimals(texts: list[str]) -> bool:
    """Whether `float` says all that there is to say of each."""
    are_short = max(map(len, texts), default=0) <= SAFE_DIGITS
    return are_short and "e" not in "".join(texts).lower() and all(map(NUMERAL.fullmatch, texts))


def are_in_range(floats: Any) -> Any:
    return (abs(floats) > _LEAST) & (abs(floats) < _GREATEST)


def _bare(text: str) -> str:
    """A cell without the unit around its number."""
    measure = _MEASURE.fullmatch(text.translate(_TYPESET))
    return measure[1] + measure[3] if measure else text


def prints_a_float(text: str) -> bool:
    """Whether this is a float printed to 17 digits or more, past its shortest form. A whole number means itself."""
    if not NUMERAL.fullmatch(text) or not PRINTED_DIGITS < len(text) <= MAX_DIGITS or text.lstrip("+-").isdigit():
        return False
    digits, x = len(Decimal(text).as_tuple().digits), float(text)
    return digits >= PRINTED_DIGITS and Decimal(f"{x:.{digits - 1}e}") == Decimal(text) != Decimal(repr(x))


def value_of(text: str, notation: Notation) -> Value:
    if plain := notation.numeral(text):
        return _number(plain[0])
    if _DATE_LIKE.fullmatch(text) and not _GROUPED.fullmatch(text.translate(_SWAPPED_MARKS)):
        return Value(_days(text), unit=DATE)
    if measure := _MEASURE.fullmatch(text.translate(_TYPESET)):
        sign, before, amount, after = measure.groups("")
        numeral = sign + (amount if notation.mark == "." else amount.translate(_SWAPPED_MARKS))
        if (groups := _GROUPED.fullmatch(numeral)) and (notation.given or groups[2] or groups[1] != ","):
            numeral = numeral.replace(groups[1], "")
        if NUMERAL.fullmatch(numeral):
            return _number(numeral)._replace(unit=(before + after).strip())
        raise InputError(_ask_for_the_mark(text, f"not a number with {notation.mark!r} as its decimal mark"))
    if _RATIO.fullmatch(text) and str(number := exact(text)) == text and are_in_range(number):
        return Value(float(number), None if exact(float(number)) == number else number)  # 120/80 is no fraction
    what = "a finite number" if text.lstrip("+-").casefold() in ("inf", "infinity", "nan") else "a number"
    raise InputError(f"{quoted(text)} is not {what} (if it marks a missing one, pass {spelled('missing', text[:40])})")


def _ask_for_the_mark(text: str, fault: str = "ambiguous") -> str:
    options = " or ".join(spelled("decimal", mark) for mark in ".,")
    return f"{quoted(text)} is {fault}; marks also separate thousands, so pass {options}"


def _number(numeral: str) -> Value:
    nearest = float(numeral)
    if are_in_range(nearest) and (len(numeral) <= SAFE_DIGITS or numeral == repr(nearest)):
        return Value(nearest)
    number = exact(numeral)
    return Value(nearest + 0) if number == exact(nearest) else Value(nearest, number, prints_a_float(numeral))


def _days(text: str) -> float:
    if date := _ISO_DATE.fullmatch(text):
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(f"{date[1]}-{date[2]:0>2}-{date[3] or 1:0>2}{date[4] or ''}")
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / SECONDS_A_DAY
    raise InputError(f"{quoted(text)} seems a date or a time: write it as 2024-12-31, 2024-12-31 23:59 or a number")
