"""LaTeX as MathML for a page, and as Unicode for a terminal."""

import re
import unicodedata
from xml.etree import ElementTree

from latex2mathml.converter import convert

SCRIPTS = {
    "^": dict(zip("0123456789−nx⊤*", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻ⁿˣᵀ*", strict=True)),
    "_": dict(zip("0123456789+−=in*", "₀₁₂₃₄₅₆₇₈₉₊₋₌ᵢₙ*", strict=True)),
}
ACCENTS = {"^": "\u0302", "¯": "\u0304"}
SPACED = set("=+−~∼≈∝→≥≤<>∣∥")
#: Where a browser's own spacing differs from TeX's.
SPACING = {
    r"<m[io]>(?:~|&#x0007E;)</m[io]>": "<mo>∼</mo>",
    r"<mi>log</mi>": '<mo lspace="0.17em" rspace="0.17em">log</mo>',
    r"<mo[^>]*>(&#x0007C;|&#x0002F;)</mo>": r'<mo stretchy="false" lspace="0" rspace="0">\1</mo>',
}


def pieces(latex: str) -> list[str]:
    """A displayed formula, cut at each `\\qquad`, where a narrow screen may break it."""
    return [piece.strip() for piece in latex.split(r"\qquad")]


def mathml(latex: str, *, display: bool = False) -> str:
    markup = convert(latex, display="block" if display else "inline")
    for plain, spaced in SPACING.items():
        markup = re.sub(plain, spaced, markup)
    return markup.replace(' xmlns="http://www.w3.org/1998/Math/MathML"', "")


def unicode(latex: str) -> str:
    text = re.sub(r"\s+", " ", _text(ElementTree.fromstring(mathml(latex))))
    text = re.sub(
        r"(^|[(\[=,]) ?− ", lambda sign: f"{sign[1]}{' ' * (sign[1] in ('=', ','))}−", text
    )
    return re.sub(r"(?<=[(\[]) | (?=[)\],])", "", text).strip()


def _text(node: ElementTree.Element) -> str:
    parts = [_text(child) for child in node]
    match node.tag:
        case "mfrac":
            return f" {_grouped(parts[0])}/{_grouped(parts[1], r'.[²³]?')} "
        case "msqrt":
            return "√" + _grouped("".join(parts), ".")
        case "msup":
            return parts[0] + _script("^", parts[1])
        case "msub":
            return parts[0] + _script("_", parts[1]) + " " * (parts[0] in "∑∏")
        case "msubsup":
            return parts[0] + _script("_", parts[1]) + _script("^", parts[2])
        case "mover":
            return unicodedata.normalize("NFC", parts[0] + ACCENTS[parts[1]])
        case "mspace":
            return " "
    text = node.text or "".join(parts)
    if text in SPACED or text == "log":
        return f" {text} "
    return f"{text} " if text in (",", ";") else text


def _grouped(text: str, simple: str = r"\S+") -> str:
    text = text.strip()
    return text if re.fullmatch(simple, text) else f"({text})"


def _script(mark: str, text: str) -> str:
    text = text.replace(" ", "")
    if set(text) <= set(SCRIPTS[mark]):
        return "".join(SCRIPTS[mark][character] for character in text)
    return mark + _grouped(text, ".")
