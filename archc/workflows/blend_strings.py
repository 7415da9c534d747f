"""The presets' strings for larger pictures: a Blend of branches that each suit another kind of picture."""

from collections.abc import Iterator

from archc.language import Architecture, Dino, parse

_COLOURS = "Size(32)-Cut(1,128)-R2-AP1-Pow(0.5)"
_TEXTURES = "Wk(5,96)-R2(0.5)-Tap(MP1-Pow(0.5))-AP1-Pow(0.5)"  # wherever they lie
_MOTIFS = "Size(64)-Wk(4,48)-R2(0.25)-AP(4,3)-Pow(0.5)-Wh(1,32)-Ex(3,512)-R(1)-Tap(MP1)-AP1-Pow(0.5)"  # the same
_FINE_TEXTURES = "Size(112)-Wk(5,48)-R2(0.5)-Tap(MP1-Pow(0.5))-AP1-Pow(0.5)"
_LAYOUT = "Size(32)-Wk(4,128)-R2(0.5)-GP3-Pow(0.5)"
_PARTS = "Size(32)-Grey-Wk(3,32)-R2(0.25)-GP15-Pow(0.5)-Wh(1,16)-Ex(3,384)-R(1)-GP2-Pow(0.5)"
OUTLINES = "Grey-Wk(5,64,25)-R2(0.5)-GP4-Pow(0.5)"  # however faint
MOST_IMAGES_FOR_ALL_AXES = 5000
_ODD_DEPTH = 8  # deep enough to know a defect from the surface's own marks


def blend_string(network_side: int, thorough: bool, images: int, given_size: bool) -> Architecture:
    """With no network, its side is 0. A size that the user gave is kept by the textures' branch."""
    textures = _TEXTURES if given_size else f"Size(64)-{_TEXTURES}"
    branches = [*_network_branches(network_side, thorough), _COLOURS, textures]
    if thorough or not network_side:
        branches += [f"Size(48)-Turn-{_TEXTURES}", _MOTIFS, f"Size(32)-{OUTLINES}"]
    if not network_side:
        branches += [_PARTS, _LAYOUT, _FINE_TEXTURES]
    return parse(" + ".join(branches) + ("-Blend" if images <= MOST_IMAGES_FOR_ALL_AXES else "-Blend(256)"))


def close_string(side: int) -> Architecture:
    """For small defects: finer cells, from fewer blocks."""
    oddest = _oddest_cells(side, _ODD_DEPTH), _oddest_cells(side, 6, "Tap(Spread)-")
    return parse(" + ".join([*oddest, _all_cells(side, _ODD_DEPTH), _COLOURS]) + "-Blend")


def _network_branches(side: int, thorough: bool) -> Iterator[str]:
    if not side:
        return
    yield f"DinoToken({side})"  # the last block computes nothing else, which saves most of it
    yield from (_all_cells(side, depth) for depth in (11, _ODD_DEPTH, 3))
    yield _oddest_cells(side, _ODD_DEPTH)
    if thorough:
        yield from (f"ConvNext({max(side, 32)})-AP1", f"ConvNext({max(side, 32)},10)-Tap(Spread)-AP1")


def _all_cells(side: int, depth: int) -> str:
    return f"Dino({side},{depth})-Tap(Spread)-AP1"


def _oddest_cells(side: int, depth: int, tap: str = "") -> str:
    return f"Dino({side},{depth})-Mh(1,{Dino(side).output_channels(3)})-{tap}Peak(10)"
