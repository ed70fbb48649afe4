"""The ways that English speakers read numbers aloud."""

import re
from itertools import product

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = ["", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_SCALES = {10**12: "trillion", 10**9: "billion", 10**6: "million", 1000: "thousand", 100: "hundred"}
_ORDINALS = {"one": "first", "two": "second", "three": "third", "five": "fifth"}
_ORDINALS |= {"eight": "eighth", "nine": "ninth", "twelve": "twelfth"}
MONTHS = """january february march april may june july august september october november
    december""".split()  # noqa: SIM905
CURRENCIES = {
    "$": ("dollar", "dollars", "cent", "cents"),
    "£": ("pound", "pounds", "penny", "pence"),
    "€": ("euro", "euros", "cent", "cents"),
    "¥": ("yen", "yen", "sen", "sen"),
}
_WHOLE = r"(?:\d{1,3}(?:,\d{3})+|\d+)"
NUMBER = rf"(?:{_WHOLE}(?:\.\d+)?|\.\d+)"
_ROMAN = re.compile(r"(?=..)(C{0,3})(XC|XL|L?X{0,3})(IX|IV|V?I{0,3})")
_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100}


def cardinal(number: int, *, conjunction: bool = False) -> str:
    """`one hundred five`, or with the conjunction `one hundred and five`."""
    if number < 20:
        return _SMALL[number]
    if number < 100:
        return _TENS[number // 10] + (f" {_SMALL[number % 10]}" if number % 10 else "")
    scale = next(scale for scale in _SCALES if scale <= number)
    count, rest = divmod(number, scale)
    words = f"{cardinal(count, conjunction=conjunction)} {_SCALES[scale]}"
    if rest:
        words += " and " if conjunction and rest < 100 else " "
        words += cardinal(rest, conjunction=conjunction)
    return words


def _digits(digits: str) -> list[str]:
    plain = " ".join(_SMALL[int(digit)] for digit in digits)
    return [plain, plain.replace("zero", "oh")]


def _in_pairs(high: int, low: int) -> str:
    """As years and times are read: `nineteen oh five`."""
    last = "hundred" if low == 0 else ("oh " if low < 10 else "") + cardinal(low)
    return f"{cardinal(high)} {last}"


def _amount(text: str) -> list[str]:
    whole, _, fraction = text.replace(",", "").partition(".")
    if len(whole) > 15:
        return _digits(whole + fraction)
    number = int(whole or 0)
    readings = [cardinal(number), cardinal(number, conjunction=True)]
    if fraction:
        starts = readings if number else ["zero", "", "oh", "nought"]
        return [f"{start} point {end}" for start, end in product(starts, _digits(fraction))]
    if number >= 100 and readings[1].startswith("one "):
        readings.append("a" + readings[1][3:])
    if 1000 < number < 10_000 and number % 100 == 0 and number % 1000:
        readings.append(_in_pairs(number // 100, 0))
    return readings


def _number(text: str) -> list[str]:
    """A number that stands alone may be a year, a room or a code, as well as an amount."""
    if not text.isdecimal() or len(text) > 15:
        return _amount(text)
    number = int(text)
    if text == "0":
        return ["zero", "oh", "nought"]
    if text[0] == "0":
        return _digits(text) + _amount(text)[:1]
    paired = [_in_pairs(*divmod(number, 100))] if 100 < number < 10_000 and number % 1000 else []
    if 1100 <= number < 2000 or 2010 <= number < 2100:
        return paired + _amount(text)
    return _amount(text) + paired + (_digits(text) if number > 100 else [])


def _ordinal(reading: str) -> str:
    start, space, last = reading.rpartition(" ")
    return start + space + _ORDINALS.get(last, re.sub("y$", "ie", last) + "th")


def _plural(reading: str) -> str:
    return re.sub("(?<=x)$", "e", re.sub("y$", "ie", reading)) + "s"


def _money(sign: str, amount: str, scale: str | None) -> list[str]:
    unit, units, cent, cents = CURRENCIES[sign]
    whole, _, fraction = amount.partition(".")
    if scale:
        size = {"k": "thousand", "m": "million", "b": "billion", "t": "trillion"}[scale[0]]
        size = scale if scale == "thousand" else size
        return [f"{reading} {size} {units}" for reading in _amount(amount)]
    if len(fraction) != 2:
        names = [unit] if amount == "1" else [units, unit]
        return [f"{reading} {name}" for name in names for reading in _amount(amount)]
    large, small = _money(sign, whole or "0", None)[0], cardinal(int(fraction))
    change = f"{small} {cent if fraction == '01' else cents}"
    if fraction == "00" or not whole.strip("0"):
        return [large if fraction == "00" else change]
    bare = f"{_amount(whole)[0]} {small}"
    return [f"{large} and {change}", f"{large} {small}", bare, f"{large} {change}"]


def _time(hours: int, minutes: int) -> list[str]:
    if minutes == 0:
        return [f"{cardinal(hours)} o'clock", cardinal(hours), _in_pairs(hours, 0)]
    return [_in_pairs(hours, minutes)] + [_in_pairs(hours - 12, minutes)] * (hours > 12)


def _fraction(above: int, below: int) -> list[str]:
    top, bottom = cardinal(above), cardinal(below)
    plain = [f"{top} {bottom}", f"{top} over {bottom}", f"{top} out of {bottom}"]
    if not 0 < above < below:
        return plain
    part = {2: "half", 4: "quarter"}.get(below, _ordinal(bottom))
    if above == 1:
        return [f"one {part}", f"a {part}", f"and a {part}", *plain]
    return [f"{top} {part}s", f"and {top} {part}s", *plain]


def _dates(first: str, second: str, year: str) -> list[str]:
    readings = []
    for month, day in ((int(first), int(second)), (int(second), int(first))):
        if 1 <= month <= 12 and 1 <= day <= 31:
            name, nth = MONTHS[month - 1], _ordinal(cardinal(day))
            readings += [f"{name} {nth}", f"the {nth} of {name}"]
    readings.append(f"{cardinal(int(first))} {cardinal(int(second))}")
    return [f"{reading} {_number(year)[0]}" for reading in readings]


def days(text: str) -> list[str]:
    """Readings of a number beside the name of a month; none if it is no day."""
    if not re.fullmatch(r"0?[1-9]|[12]\d|3[01]", text):
        return []
    nth = _ordinal(cardinal(int(text)))
    return [nth, f"the {nth}", f"{nth} of", f"the {nth} of"]


def roman_value(text: str) -> int | None:
    """The number that a Roman numeral of several capitals stands for."""
    if not _ROMAN.fullmatch(text):
        return None
    values = [_ROMAN_VALUES[letter] for letter in text]
    pairs = zip(values, [*values[1:], 0], strict=True)
    return sum(-value if value < following else value for value, following in pairs)


def roman(text: str) -> list[str]:
    """Readings of a Roman numeral in capitals, as in `chapter IV` and `Henry IV`; else none."""
    value = roman_value(text)
    return [cardinal(value), f"the {_ordinal(cardinal(value))}"] if value else []


def readings(text: str) -> list[str]:
    """Each usual reading of a numeral in lower case, likeliest first; none for anything else."""
    return list(dict.fromkeys(" ".join(reading.split()) for reading in _readings(text)))


def _readings(text: str) -> list[str]:
    signs = "".join(CURRENCIES)
    if re.fullmatch(NUMBER, text):
        return _number(text)
    if match := re.fullmatch(rf"[-−]([{signs}]?{NUMBER})", text):
        return [f"{sign} {rest}" for sign in ("minus", "negative") for rest in _readings(match[1])]
    if match := re.fullmatch(rf"({_WHOLE})(st|nd|rd|th)", text):
        return [_ordinal(reading) for reading in _amount(match[1])]
    if match := re.fullmatch(r"'?(\d+)'?s", text):
        return [_plural(reading) for reading in _number(match[1])[:2]]
    if match := re.fullmatch(rf"([{signs}])({NUMBER}) ?(k|m|bn?|thousand|(?:m|b|tr)illion)?", text):
        return _money(match[1], match[2], match[3])
    if match := re.fullmatch(rf"({NUMBER})([{signs}])", text):
        return _money(match[2], match[1], None)
    if match := re.fullmatch(r"([012]?\d):([0-5]\d)", text):
        return _time(int(match[1]), int(match[2]))
    if match := re.fullmatch(r"(\d{1,3})[/⁄](\d{1,3})", text):
        return _fraction(int(match[1]), int(match[2]))
    if match := re.fullmatch(r"(\d\d?)[/.](\d\d?)[/.](\d\d|\d{4})", text):
        return _dates(match[1], match[2], match[3])
    if match := re.fullmatch(r"(\d{4})-(\d\d)-(\d\d)", text):
        return _dates(match[2], match[3], match[1])
    if match := re.fullmatch(rf"([{signs}]?{NUMBER})[-–]({NUMBER})", text):
        low, high = _readings(match[1])[0], _number(match[2])[0]
        spelt = _digits(re.sub(r"\D", "", text))
        return [f"{low} to {high}", f"{low} {high}", *spelt]
    if re.fullmatch(r"\d+(-\d+)+", text):
        return _digits(text.replace("-", ""))
    return []
