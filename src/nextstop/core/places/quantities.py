"""The times of day and the distances in a request."""

import re
from collections.abc import Iterator

from nextstop.core.places.lexicon import Sense

WALK_KM_PER_MINUTE = 0.08
BEFORE_CLOSING_MINUTES = 15  # "until 23:00" is met by a place that shuts then
_KM_PER = {"k": 1.0, "キロ": 1.0, "mi": 1.609, "mei": 1.609, "m": 0.001, "メートル": 0.001}

_START, _END = r"(?<![a-zà-ÿ0-9.,:/-])", r"(?![a-zà-ÿ0-9]|[.,:/-][0-9])"
_WITHIN = r"""(?:within|under|less\ than|up\ to|no\ more\ than|max\.?|innerhalb(?:\ von)?|unter
    |no\ f[au]rther\ than|at\ most|nicht\ (?:weiter|mehr)\ als|höchstens|maximal|im\ umkreis\ von
    |[àa]\ moins\ de|dans\ un\ rayon\ de|(?:pas\ [àa]\ plus|a\ no\ m[áa]s)\ de|a\ menos\ de
    |en\ un\ radio\ de)\s*(?:an?\ )?"""
_DISTANCE = rf"""{_START}(?:(?:{_WITHIN})?(?P<length>[0-9]{{1,5}}(?:[.,][0-9]{{1,3}})?)\s*
    |{_WITHIN}(?P<half>half\ )?(?:a|one|einem|eines|un)\ )
    (?P<unit>km|kil[oó]m[eè]t(?:er|re|ro)[sn]?|miles?|millas?|meilen?|mi|m[eè]t(?:er|re|ro)[sn]?|m
    |キロ|メートル){_END}(?:\s*(?:以内|圏内|away|entfernt))?"""
_MINUTES = r"[\s-]*(?:min(?:ute[sn]?|utos?|s)?'?|分)"
_ON_FOOT = r"\s*(?:walk(?:ing)?|on\ foot|zu\ fu(?:ß|ss)|[àa]\ pied?|de\ marche|andando|caminando)"
_WALK = rf"""{_START}(?:{_WITHIN})?(?P<foot>徒歩)?(?P<minutes>[0-9]{{1,3}}){_MINUTES}
    (?(foot)(?:以内)?|{_ON_FOOT}){_END}"""
# A bare number is a time only after one of these.
_AT = r"at|around|after|by|um|gegen|ab|à|vers|(?:a|sobre|hacia)\ las?"
_UNTIL = r"until|till?|bis|jusqu['\u2019][àa]|hasta\ las?"
_CLOCK = rf"""{_START}(?P<lasting>(?:in|for|dans|pendant|en)\s+(?=[0-9]+\s*h))?
    (?:(?P<at>{_AT})\s+|(?P<until>{_UNTIL})\s+)?(?P<hour>[0-9]{{1,2}})
    (?:(?P<mark>[:.h時])(?P<minute>[0-5][0-9]|半)分?)?
    (?:\s*(?P<suffix>[ap]\.?m\b\.?|uhr|h|heures?|horas|o['\u2019]?clock|時(?!間)))?{_END}(?!\s*min)
    (?P<made>まで)?"""
_QUANTITY = re.compile(f"{_DISTANCE}|{_WALK}|{_CLOCK}", re.IGNORECASE | re.VERBOSE)


def quantities(text: str) -> Iterator[tuple[int, int, Sense]]:
    """Spans with the role `radius`, in km, or `clock`, whose key is `sure` unless it may be pm."""
    for match in _QUANTITY.finditer(text):
        if sense := _clock(match) if match["hour"] else _radius(match):
            yield *match.span(), sense


def _radius(match: re.Match[str]) -> Sense | None:
    if match["minutes"]:
        km = int(match["minutes"]) * WALK_KM_PER_MINUTE
    else:
        length = match["length"] or ("0.5" if match["half"] else "1")
        length = re.sub(r"(?<=[1-9])[.,](?=000)", "", length).replace(",", ".")
        unit = match["unit"].lower()
        km = float(length) * next(x for start, x in _KM_PER.items() if unit.startswith(start))
    return Sense("radius", f"{km:.3g}") if km else None


def _clock(match: re.Match[str]) -> Sense | None:
    hour, minute = int(match["hour"]), int((match["minute"] or "0").replace("半", "30"))
    suffix, at = (match["suffix"] or "").lower().replace(".", ""), (match["at"] or "").lower()
    if at in ("um", "gegen", "ab") and suffix == "am":  # "um 8 am Freitag"
        suffix = ""
    is_marked = at or match["until"] or suffix or match["mark"] not in (None, ".")
    if match["lasting"] or not is_marked or hour > (12 if suffix in ("am", "pm") else 23):
        return None
    if suffix in ("am", "pm"):
        hour = hour % 12 + 12 * (suffix == "pm")
    is_sure = suffix in ("am", "pm") or hour > 12 or match["hour"].startswith("0")
    early = BEFORE_CLOSING_MINUTES if match["until"] or match["made"] else 0
    hour, minute = divmod((hour * 60 + minute - early) % (24 * 60), 60)
    return Sense("clock", f"{hour:02}:{minute:02}", "sure" if is_sure else "")
