"""What a fit is asked for: an architecture, or the name of a preset that will choose one."""

from archc.language import Architecture, parse
from archc.presets import PRESETS

Recipe = Architecture | str


def as_recipe(given: Architecture | str | None) -> Recipe:
    """Parses a string unless it names a preset. None is the default preset."""
    if given is None:
        return "default"
    return given if isinstance(given, Architecture) or given in PRESETS else parse(given)
