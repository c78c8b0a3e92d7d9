"""A Picture of a tree as SVG. It is not a template, since that would take longer than all the rest of a step's drawing.

The attributes give the light look, so that a file stands alone. tree.css adds the rest.
"""

import re
from functools import lru_cache
from html import escape

from markupsafe import Markup

from app.drawing.boxes import Box, rate_width
from app.drawing.marks import Rate, Tint
from app.drawing.palette import over_white, paint
from app.drawing.shapes import ARROW, LINE, LOW, MARKER, PADDING, SMALLEST, badge_width
from app.drawing.text import width_of
from app.drawing.tree import Picture

TYPE = f"""font-family="'Inter Variable', Inter, system-ui, sans-serif" font-size="{SMALLEST}" text-anchor="middle\""""
MUTED = 'class="detail" fill="#596272"'
BAND_OPACITY = 0.62
COLOUR = re.compile("#[0-9a-f]{6}")


def drawing(picture: Picture, items: bool = False, select: str = "", on_white: bool = False) -> Markup:
    """With `items` the nodes are those of an ARIA tree. With `select`, a URL that lacks only an id, they are links."""
    bands, nodes, select = [], [], escape(select)
    for box in picture.boxes:
        is_on_path = box.node in picture.path and box.key == f"n{box.node}"
        is_chosen = is_on_path and box.node == picture.path[-1]
        look, tag, own = box.look + " lit" * box.lit, "a" if select else "g", ""
        if items:
            own = f' id="{box.key}" role="treeitem" aria-level="{box.level + 1}"'
            own += ' aria-selected="true"' if is_chosen else ' aria-selected="false"'
        if select:
            own += f' data-go href="{select}{box.node}" tabindex="{0 if is_chosen else -1}"'
        if box.band:
            name = f' id="to-{box.key}"' if items else ""
            kind = ' class="lit"' if box.lit else ' class="ghost"' if box.look == "ghost" else ""
            bands.append(f"<g{name}{kind}>{box.band}</g>")
        if is_on_path:
            look += " chosen" if is_chosen else " on-path"
        nodes.append(
            f'<{tag}{own} class="node {look}" transform="translate({box.x} {box.y})">'
            f"<title>{escape(box.description, quote=False)}</title>{_label(box)}{_inside(box)}</{tag}>"
        )
    has_lit = any(box.lit for box in picture.boxes)
    return Markup(
        f'<g class="tree{" has-lit" * has_lit}" transform="scale({picture.scale})" {TYPE} fill="#1a2230">'
        f"{_bands(''.join(bands), on_white)}{''.join(nodes)}</g>"
    )


def _bands(strokes: str, on_white: bool) -> str:
    """A file's are solid, since a PNG would need a second layer as large as itself to see through them."""
    if on_white:
        return f'<g class="bands" fill="none">{COLOUR.sub(lambda it: over_white(it[0], BAND_OPACITY), strokes)}</g>'
    return f'<g class="bands" fill="none" opacity="{BAND_OPACITY}">{strokes}</g>'


def _label(box: Box) -> str:
    shape, x = box.shape, box.label_x
    if not shape.label:
        return ""
    height = LINE * len(shape.label) + 3
    top = 2 if x else -4 - height
    size = f' font-size="{shape.label_size}"' if shape.label_size != SMALLEST else ""
    lines = [
        f'<text x="{x}" y="{top + 12 + LINE * at}">{escape(line, quote=False)}</text>'
        for at, line in enumerate(shape.label)
    ]
    arrow = f'<path class="arrow" d="M{-shape.width // 2 - ARROW} 9h3v-4l7 5-7 5v-4h-3z"/>' if x else ""
    return (
        f'<g class="label"{size}><rect x="{x - shape.label_width // 2}" y="{top}" width="{shape.label_width}" '
        f'height="{height}" rx="8" fill="#fff" stroke="#e2e3df"/>{"".join(lines)}{arrow}</g>'
    )


def _inside(box: Box) -> str:
    shape, height, is_wedge = box.shape, box.height, box.look == "wedge"
    has_marker = bool(box.marker) or (is_wedge and height == LOW)
    x = (MARKER * has_marker - badge_width(box.tint)) // 2
    if height == LOW:
        y = 12 if box.bar else 14
    else:
        y = height - 2 if is_wedge else 20 if box.detail else 15 if box.bar else 19
    half = width_of(shape.title, shape.size) / 2 if has_marker or box.tint else 0
    rect = _rect(shape.width, height)

    if is_wedge:
        triangle = _triangle(x - half - 8, 2, 12, 10) if height == LOW else _triangle(0, 0, box.base, height - 18)
        svg = f'<rect class="box" {rect} fill="none"/>{triangle}'
    else:
        dashes = ' stroke-dasharray="5 4"' if box.look in ("open", "ghost") else ""
        svg = f'<rect class="box" {rect} fill="#fff" stroke="#aab0b8"{dashes}/>'
    if box.tint:
        svg += _tint(box.tint, "" if is_wedge else rect, round(x + half + 3), y)
    elif box.look in ("leaf", "pruned"):
        svg += f'<rect {rect} fill="{box.colour}" opacity=".13"/>'
    if box.marker:
        svg += f'<path d="M{x - half - 8:.0f} {y - 5}{box.marker}" fill="{box.colour}"/>'
    style = MUTED if is_wedge or not box.bar else f'font-size="{shape.size}" font-weight="600"'
    svg += f'<text x="{x}" y="{y}" {style}>{escape(shape.title, quote=False)}</text>{box.bar}'
    if box.rate:
        svg += _rate(box.rate, shape.width // 2 - 3 * PADDING // 2)
    if box.folded and not is_wedge:
        left = -width_of(box.folded, SMALLEST) / 2 - 1
        svg += f'{_triangle(left, height + 5, 12, 10)}<text x="7" y="{height + 15}" {MUTED}>{box.folded}</text>'
    return f'{svg}<text y="49" {MUTED}>{box.detail}</text>' if box.detail else svg


def _rate(rate: Rate, end: int) -> str:
    svg = f'<text class="rate" x="{end}" y="35" text-anchor="end">{escape(rate.text, quote=False)}</text>'
    if rate.label is None:
        return svg
    colour, marker = paint(rate.label)
    return f'{svg}<path d="M{end - rate_width(rate) + 4} 31{marker}" fill="{colour}"/>'


def _triangle(x: float, y: int, base: int, height: int) -> str:
    return f'<path class="subtree" d="M{x:.0f} {y}l{base / 2:g} {height}h-{base}z" fill="#f1f2ef" stroke="#aab0b8"/>'


@lru_cache(maxsize=512)
def _rect(width: int, height: int) -> str:
    return f'x="{-width // 2}" width="{width}" height="{height}" rx="{min(height // 4, 9)}"'


def _tint(tint: Tint, rect: str, x: int, y: int) -> str:
    """A wash over the box, and a badge after its title."""
    wash = f'<rect {rect} opacity="{0.07 + 0.16 * tint.strength:.2f}"/>' if rect else ""
    width = badge_width(tint) - 3
    return (
        f'<g class="tint {tint.tone}">{wash}<rect x="{x}" y="{y - 11}" width="{width}" height="13" rx="6.5"/>'
        f'<text x="{x + width / 2:g}" y="{y - 0.5}" font-weight="700">{escape(tint.badge)}</text></g>'
    )
