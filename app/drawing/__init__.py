"""Geometry for the pictures: numbers in, coordinates out. The templates turn these into SVG."""

from app.drawing.palette import paint
from app.drawing.svg import drawing
from app.web.templating import templates

templates.globals |= {"paint": paint, "tree_drawing": drawing}  # for the macros, in a page or in an export
