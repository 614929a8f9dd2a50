"""SVG, drawn by resvg from a copy that refers to nothing outside itself."""

import re
from functools import partial

from lxml import etree
from PIL import Image
from resvg_py import svg_to_bytes

from everytab_assets.parsing.images.frames import BEST_SIDE, LAST_RESORT, PUBLISHED_SIDE, Frame
from everytab_assets.parsing.images.raster import raster_frame

_NAMESPACE = "http://www.w3.org/2000/svg"
_CSS_DPI = 96
_EMBEDDED = re.compile(r" *data:[^,#]*,")
_SCHEME_RULES = re.compile(r"@media[^{}]{0,200}?(dark|light)[^{}]{0,200}\{((?:[^{}]*+\{[^{}]*+\})*+)\s*+\}")
_VARIABLE = re.compile(r"(--[\w-]{1,100})\s*:\s*([^;{}]{1,200})")
_VARIABLE_USE = re.compile(r"var\(\s*(--[\w-]{1,100})\s*(?:,((?:[^()]|\([^()]{0,100}\)){0,200}))?\)")


def svg_frame(data: bytes) -> Frame:
    parser = etree.XMLParser(resolve_entities="internal", no_network=True, remove_comments=True, remove_pis=True)
    root = etree.fromstring(data.lstrip(), parser)
    _settle_styles(root)
    for element in root.iter("{*}image", "{*}feImage"):
        for name, value in element.items():
            # resvg opens as a file whatever it cannot read as a data: URI.
            if name.endswith("href") and not _EMBEDDED.match(value):
                del element.attrib[name]
    if root.tag == "svg":
        root.set("xmlns", _NAMESPACE)
    # No fonts are loaded, so a drawing that has text is incomplete, and yields to any real icon.
    has_text = any("".join(element.itertext()).strip() for element in root.iter("{*}text"))
    text = etree.tostring(root, encoding="unicode")
    return Frame(PUBLISHED_SIDE, PUBLISHED_SIDE, partial(_draw, text), counts_as=LAST_RESORT if has_text else BEST_SIDE)


def _settle_styles(root: etree._Element) -> None:
    """resvg knows no media queries or CSS variables, which icons use for a light and a dark look. Light is drawn."""
    sheets = list(root.iter("{*}style"))
    for sheet in sheets:
        sheet.text = _SCHEME_RULES.sub(lambda rules: rules[2] if rules[1] == "light" else "", sheet.text or "")
    css = ";".join([*(sheet.text for sheet in sheets), root.get("style", "")])
    values = dict(_VARIABLE.findall(css))

    def filled(text: str) -> str:
        return _VARIABLE_USE.sub(lambda use: (values.get(use[1]) or use[2] or "").strip(), text)

    for sheet in sheets:
        sheet.text = filled(sheet.text)
    for value in root.xpath("//@*[contains(., 'var(')]"):
        value.getparent().set(value.attrname, filled(value))


def _draw(text: str) -> Image.Image:
    png = svg_to_bytes(text, width=PUBLISHED_SIDE, height=PUBLISHED_SIDE, dpi=_CSS_DPI, skip_system_fonts=True)
    return raster_frame(png, "png").load()
