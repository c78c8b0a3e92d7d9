"""Geometry for the pictures: numbers in, coordinates out. The templates turn these into SVG."""

from app.drawing.palette import paint
from app.web.templating import templates

templates.globals["paint"] = paint  # the macros that draw a picture need it, in a page or in an export
