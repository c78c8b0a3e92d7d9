"""Geometry for the pictures: numbers in, coordinates out. The templates turn these into SVG."""
