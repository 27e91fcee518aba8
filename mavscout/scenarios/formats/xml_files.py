"""XML, read as leniently as Gazebo reads it."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from mavscout.core.errors import InputError

_IGNORED = re.compile(r"(?s)<(?:!--.*?(?:-->|\Z)|\?xml\s.*?(?:\?>|\Z))")
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")
_ATTRIBUTE = re.compile(r"""([\w:.-]+\s*=\s*)("[^"]*"|'[^']*')""")
_START_TAG = re.compile(rf"<[\w:.-]+\s(?:\s*{_ATTRIBUTE.pattern})+")


def parse_xml(text: str, path: Path) -> Element:
    """Tags keep their prefixes, which need no namespace. A declaration may come late, and a comment may hold `--`."""
    text = _IGNORED.sub(lambda found: "\n" * found[0].count("\n"), text)
    try:
        return _parse(text)
    except expat.ExpatError:
        try:
            return _parse(_escaped(text))
        except expat.ExpatError as error:
            raise InputError(f"{path} is not valid XML: {error}") from None


def text_of(parent: Element, tag: str) -> str:
    return (parent.findtext(tag) or "").strip()


def _parse(text: str) -> Element:
    tree, parser = TreeBuilder(), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = tree.start
    parser.EndElementHandler = tree.end
    parser.CharacterDataHandler = tree.data
    parser.Parse(text, True)
    return tree.close()


def _escaped(text: str) -> str:
    """Mends a bare `&`, control characters, a `<` in an attribute, and attributes with no space between them."""
    text = _BARE_AMPERSAND.sub("&amp;", re.sub(r"[\x00-\x08\x0b-\x1f]", " ", text))
    return _START_TAG.sub(lambda tag: _ATTRIBUTE.sub(lambda pair: pair[0].replace("<", "&lt;") + " ", tag[0]), text)
