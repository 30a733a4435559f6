"""Which time zones a place's name can mean, from the time zone database and places.toml."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

_CONTINENTS = (
    "Africa",
    "America",
    "Antarctica",
    "Arctic",
    "Asia",
    "Atlantic",
    "Australia",
    "Europe",
    "Indian",
    "Pacific",
)
_MANY_ZONES = 20


@dataclass(frozen=True)
class _Place:
    """A city, a state or a country."""

    zones: tuple[str, ...]
    within: frozenset[str]
    """The keys of every name of the state and the country that it lies in."""
    needs_area: bool = False
    """Whether its name alone is not enough, as for London in Ontario."""
    is_country: bool = False


def key(name: str) -> str:
    """The same for the spellings of one name: "St. John's" and "saint_johns", or "Tokyo" and "Tokyo time"."""
    plain = unicodedata.normalize("NFKD", name).lower().replace("_", " ").replace("&", "and").strip()
    plain = re.sub(r"^the | time( ?zone)?$", "", plain)
    plain = re.sub(r"\bsaint\b", "st", plain)
    return re.sub(r"[^\w/+-]|-(?!\d)", "", plain)


@cache
def all_zones() -> list[str]:
    return _from_tzdata("zones").split()


def usual_zone(name: str) -> str | None:
    """The zone of an IANA name, or of a name or abbreviation that has one usual meaning."""
    return _gazetteer().usual.get(key(name))


def long_name(abbreviation: str, offset: str) -> str | None:
    """Such as "India Standard Time" for IST at +0530."""
    names: dict[str, str] = _extras()["long_names"]
    return names.get(abbreviation + offset) or names.get(abbreviation)


def zones_of(name: str) -> list[str]:
    """The zones of a place such as "Japan", "Portland", "Portland, ME" or "Paris France"."""
    place, *areas = [part for part in re.split("[,()]", name) if key(part)] or [""]
    if areas:
        return _known_place(place, areas) or _whole_area(areas)
    continent, _, city = name.rpartition("/")
    if continent:
        # A model may make up a zone such as Asia/Beijing.
        zones = zones_of(city)
        return [zone for zone in zones if zone.lower().startswith(continent.lower())]
    places = _gazetteer().places.get(key(place), [])
    return _zones([found for found in places if not found.needs_area]) or _without_a_comma(place)


def _known_place(name: str, areas: list[str]) -> list[str]:
    gazetteer = _gazetteer()
    # An area in the middle may be one that is not listed, as in "Munich, Bavaria, Germany".
    wanted = {key(area) for area in areas if key(area) in gazetteer.areas} | {key(areas[-1])}
    return _zones([place for place in gazetteer.places.get(key(name), []) if wanted <= place.within])


def _whole_area(areas: list[str]) -> list[str]:
    """A town that is not listed can be in any zone of the smallest area that is."""
    for index, name in enumerate(areas):
        wider = {key(area) for area in areas[index + 1 :]}
        meanings = [area for area in _gazetteer().areas.get(key(name), []) if wider <= area.within]
        if not meanings:
            continue
        # "Fresno, CA" is in California: a country with as many zones as Canada would not say which one is wanted.
        likely = [area for area in meanings if not area.is_country or len(area.zones) < _MANY_ZONES]
        return _zones(likely or meanings)
    return []


def _without_a_comma(name: str) -> list[str]:
    """Only for a listed place, or New England would be a town in England."""
    words = name.split()
    for count in range(1, len(words)):
        if zones := _known_place(" ".join(words[:count]), [" ".join(words[count:])]):
            return zones
    return []


def _zones(places: list[_Place]) -> list[str]:
    return list(dict.fromkeys(zone for place in places for zone in place.zones))


@cache
def _extras() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("places.toml").read_text("utf-8"))


def _from_tzdata(path: str) -> str:
    return files("tzdata").joinpath(path).read_text("utf-8")


def _rows(table: str) -> Iterator[list[str]]:
    for line in _from_tzdata(f"zoneinfo/{table}").splitlines():
        if not line.startswith("#"):
            yield line.split("\t")


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name]


class _Gazetteer:
    """Every known name, by its key."""

    def __init__(self) -> None:
        self._extras = _extras()
        self.usual = {key(zone): zone for zone in all_zones()}
        for zone, names in self._extras["usual"].items():
            self.usual |= {key(name): zone for name in _names(names)}
        self.places: dict[str, list[_Place]] = defaultdict(list)
        self.areas: dict[str, list[_Place]] = defaultdict(list)
        # For each country's code, the keys of the areas that a place in it lies within.
        self._in_country: dict[str, frozenset[str]] = {}

        country_of_zone = {zone: code for code, _, zone, *_ in _rows("zone.tab")}
        self._add_countries(country_of_zone)
        self._add_cities_with_a_zone(country_of_zone)
        for code, cities in self._extras["cities"].items():
            self._add_cities(cities, self._in_country[code])
        for code, states in self._extras["states"].items():
            for names, cities in states.items():
                state = _Place(tuple(cities), self._in_country[code])
                self._add_area(_names(names), state)
                self._add_cities(cities, state.within | {key(name) for name in _names(names)})

    def _add_countries(self, country_of_zone: dict[str, str]) -> None:
        names = {}
        for code, name in _rows("iso3166.tab"):
            names[code] = [name, *_names(self._extras["countries"].get(code, "")), code]
        for code in names:
            sovereign = self._extras["territories"].get(code)
            within = frozenset(map(key, names.get(sovereign, [])))
            zones = tuple(zone for zone, country in country_of_zone.items() if country == code)
            self._add_area(names[code], _Place(zones, within, is_country=True))
            self._in_country[code] = within | {key(name) for name in names[code]}

    def _add_area(self, names: list[str], area: _Place) -> None:
        """The last name is a code, which means nothing without a place before it."""
        for name in names:
            self.areas[key(name)].append(area)
        for name in names[:-1]:
            self.places[key(name)].append(area)

    def _add_cities_with_a_zone(self, country_of_zone: dict[str, str]) -> None:
        little_known = _names(self._extras["zones"]["little_known"])
        for zone in all_zones():
            if zone.partition("/")[0] in _CONTINENTS:
                within = self._in_country.get(country_of_zone.get(zone, ""), frozenset())
                city = zone.rpartition("/")[2]
                self.places[key(city)].append(_Place((zone,), within, needs_area=zone in little_known))

    def _add_cities(self, cities_by_zone: dict[str, str], within: frozenset[str]) -> None:
        for zone, names in cities_by_zone.items():
            for name in _names(names):
                self.places[key(name)].append(_Place((zone,), within, needs_area=name.startswith("(")))


@cache
def _gazetteer() -> _Gazetteer:
    return _Gazetteer()
