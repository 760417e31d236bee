"""Find fonts for the scripts that matplotlib's own font lacks, such as Chinese."""

from collections.abc import Iterator
from contextlib import suppress

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

_BUNDLED = "DejaVu Sans"


def families_for(text: str) -> tuple[list[str], str]:
    """Return font families that between them can draw a text, and the characters that no installed font has."""
    families = [_BUNDLED]
    lacking = _lacking(set(text) - {"\n"}, font_manager.findfont(_BUNDLED))
    for font in _installed_fonts():
        if not lacking:
            break
        if (rest := _lacking(lacking, font.fname)) != lacking:
            families.append(font.name)
            lacking = rest
    # The generic family serves a browser that shows an SVG without these fonts.
    return [*families, "sans-serif"], "".join(sorted(lacking))


def _lacking(characters: set[str], font_file: str) -> set[str]:
    try:
        font = FT2Font(font_file)
    except (OSError, RuntimeError):
        return characters
    return {character for character in characters if not font.get_char_index(ord(character))}


def _installed_fonts() -> Iterator[font_manager.FontEntry]:
    manager = font_manager.fontManager
    yield from _upright(manager.ttflist)
    # matplotlib lists the fonts once, and so misses any installed since.
    n_listed = len(manager.ttflist)
    for file in sorted(set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}):
        with suppress(OSError, RuntimeError, NotImplementedError):
            manager.addfont(file)
    yield from _upright(manager.ttflist[n_listed:])


def _upright(fonts: list[font_manager.FontEntry]) -> list[font_manager.FontEntry]:
    """Return the fonts for plain text, sans-serif first. "Last Resort" has only a placeholder for each character."""
    usable = [
        font for font in fonts if font.style == "normal" and "lastresort" not in font.name.replace(" ", "").lower()
    ]
    return sorted(usable, key=lambda font: ("Sans" not in font.name, "Mono" in font.name, font.name))
