"""Countries by their ISO 3166 codes, their official names and the names that people use."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple


class Country(NamedTuple):
    code: str
    name: str
    other_names: tuple[str, ...]
    in_eu: bool


EUROPEAN_UNION = frozenset(
    re.findall("[A-Z]{2}", "AT BE BG CY CZ DE DK EE ES FI FR GR HR HU IE IT LT LU LV MT NL PL PT RO SE SI SK")
)

# The first is the label; ISO's own names are added to each.
_USUAL_NAMES = {
    "AE": ("United Arab Emirates", "UAE"),
    "BN": ("Brunei",),
    "CD": ("DR Congo", "Democratic Republic of the Congo", "DRC"),
    "CI": ("Côte d'Ivoire", "Ivory Coast"),
    "CN": ("China", "PRC", "Mainland China"),
    "CV": ("Cabo Verde", "Cape Verde"),
    "GB": ("United Kingdom", "UK", "Great Britain", "Britain", "England", "Scotland", "Wales", "Northern Ireland"),
    "GR": ("Greece", "EL"),
    "HK": ("Hong Kong", "Hong Kong SAR"),
    "IE": ("Ireland", "Republic of Ireland"),
    "KR": ("South Korea", "Korea"),
    "MK": ("North Macedonia", "Macedonia"),
    "MM": ("Myanmar", "Burma"),
    "MO": ("Macao", "Macau"),
    "NL": ("Netherlands", "Holland"),
    "PS": ("Palestine",),
    "RU": ("Russia",),
    "SA": ("Saudi Arabia", "KSA"),
    "SZ": ("Eswatini", "Swaziland"),
    "TR": ("Türkiye", "Turkey"),
    "TW": ("Taiwan", "Chinese Taipei"),
    "VA": ("Vatican City", "Holy See"),
}
_LANGUAGES = ("de", "fr", "es", "it", "pt", "nl", "sv", "da", "nb", "fi", "pl", "cs", "ja", "ko", "zh_CN")


@cache
def find_country(text: str) -> Country | None:
    """The country with this code or name, in any letter case, in English or a language of spreadsheets."""
    key = _key(text)
    if not key:
        return None
    if found := _in_english().get(key) or _translated().get(key):
        return found
    # "Germany (DE)" and "DE - Germany" say the same thing twice.
    parts = [part for part in re.split(r"[()]| [-–] ", text) if part.strip()]
    meant = {_in_english().get(_key(part)) for part in parts}
    return meant.pop() if len(meant) == 1 else None


def near_countries(text: str) -> list[str]:
    """The names that a misspelt country may stand for."""
    from rapidfuzz import fuzz, process, utils

    names = sorted({country.name for country in _in_english().values()})
    near = process.extract(text, names, scorer=fuzz.ratio, processor=utils.default_process, limit=3, score_cutoff=75)
    return [name for name, _, _ in near]


def _key(text: str) -> str:
    """The words in a fixed order, so that "Korea (Republic of)" meets "Republic of Korea"."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    words = re.findall(r"\w+", re.sub(r"[.'’]", "", plain.casefold()))
    return " ".join(sorted(word for word in words if word not in ("the", "and")))


@cache
def _in_english() -> dict[str, Country]:
    import pycountry

    known = {}
    for listed in pycountry.countries:
        iso_names = [getattr(listed, name, "") for name in ("common_name", "name", "official_name")]
        names = [*_USUAL_NAMES.get(listed.alpha_2, ()), *filter(None, iso_names), listed.alpha_2, listed.alpha_3]
        name, *others = dict.fromkeys(names)
        country = Country(listed.alpha_2, name, tuple(others), listed.alpha_2 in EUROPEAN_UNION)
        known.update({_key(spelling): country for spelling in names})
    return known


@cache
def _translated() -> dict[str, Country]:
    import gettext

    import pycountry

    meanings: dict[str, set[Country]] = {}
    for language in _LANGUAGES:
        catalogue = gettext.translation("iso3166-1", pycountry.LOCALES_DIR, [language], fallback=True)
        for country in set(_in_english().values()):
            for name in (country.name, *country.other_names):
                meanings.setdefault(_key(catalogue.gettext(name)), set()).add(country)
    return {key: countries.pop() for key, countries in meanings.items() if len(countries) == 1}
