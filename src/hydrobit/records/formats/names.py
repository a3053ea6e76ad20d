"""What a column's header says: which variable, in which unit."""

import re
import unicodedata
from functools import lru_cache

from hydrobit.records.units import parse_unit
from hydrobit.records.variables import VARIABLES

# Groups before a bar are preferred to those after it. Two columns of one group are ambiguous.
_SYNONYMS = {
    "date": "date | datetime dates timestamp datum fecha yyyymmdd ddmmyyyy datesr messdatum"
    " dateheure datumzeit aaaammjj aaaammjjhh validtime | data time zeit day jour t index",
    "clock": "time hhmm hhmmss uhrzeit zeit heure hora tid hour hr hh",
    "year": "year yr yyyy yy y jahr annee ano",
    "month": "month mnth mon mo mm m monat mois mes",
    "day": "day dy dd d tag jour dia",
    "day of year": "doy yday dayofyear jday julianday",
    "minute": "minute min mi",
    "zone": "tzcd timezone tz",
    "gauge": "gaugeid gauge siteno site siteid station stationid basin basinid catchment id"
    " stationsid stationnumber stn staid numposte codestation monitoringlocationid",
    "value": "value values wert werte mittelwert valeur valor waarde mean resultatobselab",
} | {name: f"{name} | {known.synonyms}" for name, known in VARIABLES.items()}
_SYNONYMS |= {
    f"{name} {place}": names
    for name, known in VARIABLES.items()
    for place, names in enumerate(known.parts)
}
_RANKS = {
    role: {name: rank for rank, group in enumerate(groups.split("|")) for name in group.split()}
    for role, groups in _SYNONYMS.items()
}
_QUALIFIER = re.compile(
    r"obs|observed|measured|mean|avg|average|daily|hourly|total|sum|air|areal|2m|rate|utc|local"
    r"|amount"
)


def key(header: str) -> str:
    """A name without case, accents, spaces and punctuation."""
    return "".join(_words(header))


def bare(label: str) -> str:
    """An identifier without what spreadsheets take from it or add to it."""
    return re.sub(r"^0+(?=.)|\.0$", "", label.strip())


def _words(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", text).casefold()
    return re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f]", "", letters))


@lru_cache(maxsize=4096)
def split_header(header: str) -> tuple[str, str]:
    """The name and the unit of headers such as `Q (m3/s)`, `precip_mm` and `Qls`."""
    if len(header) > 200:
        return header, ""
    for note in re.finditer(r"(?<=.)[(\[]([^()\[\]]+)[)\]]", header):
        if parse_unit(unit := re.sub(r"^[ie]n (?=\S)(?!per|\w+-1)", "", note[1].strip())):
            return (header[: note.start()] + header[note.end() :]).strip(), unit
    if match := re.fullmatch(r"(.+?)\s*[(\[](.*)[)\]]", header):
        return match[1], match[2].strip()
    for gap in re.finditer(r"(?i),? in |[\s_,/.]+|(?<=^[qp])(?=mm|ls|m3)", header):
        # Q_in is an inflow and P_m a mean, more likely than inches and metres.
        unlikely = re.fullmatch(r"(?i).*[_.][ml]|(q|flow|discharge)[_ .]in", header)
        if gap.start() and not unlikely and parse_unit(header[gap.end() :]):
            return header[: gap.start()], header[gap.end() :]
    return header, ""


@lru_cache(maxsize=4096)
def roles(header: str) -> dict[str, int]:
    """What a column of this name may hold, each with its rank: the lower the likelier."""
    words = _words(split_header(header)[0])
    if words[:2] in (
        ["total", "et"],
        ["total", "evaporation"],
    ):  # The actual, and not the potential.
        return {}
    core = "".join(word for word in words if not _QUALIFIER.fullmatch(word))
    return {
        role: ranks[name]
        for role, ranks in _RANKS.items()
        for name in (core, key(header))
        if name in ranks
    }


def variables_in(text: str) -> set[str]:
    """The variables that a line of prose names by a whole word."""
    words = [word for word in _words(text) if len(word) > 3 or word == "pet"]
    main = (name for name, known in VARIABLES.items() if not known.spare)
    return {name for name in main for word in words if word in _RANKS[name]}


def is_called(header: str, name: str) -> bool:
    return bool(key(name)) and key(name) in (key(header), key(split_header(header)[0]))
