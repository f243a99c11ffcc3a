"""The elements in XML of any size, each with its line. No tree is built.

Names are in lower case and have no prefix: apps use prefixes that they never declare.
"""

import re
from collections.abc import Iterator
from xml.parsers import expat

from nextstop.core.errors import InputError
from nextstop.formats.streams.source import BOM, ENCODING_ADVICE, Source

MAX_DEPTH = 100
MAX_TAG_CHARS = 16 * 2**20
BLOCK_CHARS = 2**16
_END_CHARS = 1000  # of each end of a long text
_ROOT = re.compile(r"(?>\s*(?:<\?.*?\?>|<!--.*?-->))*+\s*<(?:!DOCTYPE\s+)?([\w:.-]+)", re.DOTALL)
_ONLY_FIXES = "gpx", "trainingcenterdatabase"  # a stray byte in their names costs nothing
_SPACES = re.compile(r"\s+")


def is_xml(source: Source) -> bool:
    return bool(re.match(r"<([?!]|[\w:]+[\s/]|[\w:]+>\s*<)", source.start()))


def root_name(start: str) -> str:
    """The root element's name, from a file's first characters. Empty if they are not XML."""
    root = _ROOT.match(start)
    return _local(root[1]) if root else ""


class Element:
    """`text` is what follows the last child, and if that is long, only its two ends."""

    __slots__ = ("attributes", "line", "name", "parent", "text")

    def __init__(
        self, name: str, attributes: dict[str, str], parent: "Element | None", line: int
    ) -> None:
        self.name, self.attributes, self.line, self.text = name, attributes, line, ""
        # Above the root stands the document, which has no name and is its own parent.
        self.parent: Element = parent or self

    def ancestor(self, name: str) -> "Element | None":
        element = self.parent
        while element.name and element.name != name:
            element = element.parent
        return element if element.name else None


def xml_elements(source: Source) -> Iterator[Element]:
    """Each element once it ends, so children come before their parent."""
    is_nameless = root_name(source.start()) in _ONLY_FIXES
    handler, text = _Handler(), source.text("replace" if is_nameless else "strict")
    parser = handler.parser
    last_position = pending = 0
    try:
        block = text.read(BLOCK_CHARS).lstrip(BOM).lstrip()
        while block:
            parser.Parse(block)
            pending = pending + len(block) if parser.CurrentByteIndex == last_position else 0
            last_position = parser.CurrentByteIndex
            if pending > MAX_TAG_CHARS:
                raise handler.error(f"a tag or comment is over {MAX_TAG_CHARS // 2**20} MiB")
            yield from handler.ended
            handler.ended.clear()
            block = text.read(BLOCK_CHARS)
        parser.Parse("", True)
    except expat.ExpatError as error:
        problem = f"damaged ({expat.ErrorString(error.code)})" if block else "cut short"
        raise InputError(f"the XML is {problem} on line {error.lineno}.") from None
    except UnicodeError:
        problem = f"damaged, or in another encoding, from line {parser.CurrentLineNumber} on"
        raise InputError(f"the XML is {problem}. {ENCODING_ADVICE}") from None
    yield from handler.ended  # expat may put off a long tag until the end


def _local(tag: str) -> str:
    return tag.rpartition(":")[2].lower()


class _Handler:
    def __init__(self) -> None:
        self.ended: list[Element] = []
        self._open = Element("", {}, None, 0)
        self._depth = 0
        self._text = ""
        self.parser = expat.ParserCreate(intern=None)  # or every name ever seen would be kept
        self.parser.buffer_text = True
        self.parser.StartDoctypeDeclHandler = self._doctype
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = self._characters

    def error(self, problem: str) -> InputError:
        return InputError(f"{problem} (line {self.parser.CurrentLineNumber}).")

    def _doctype(self, name: str, system: str | None, public: str | None, subset: int) -> None:
        if subset:  # the only place where entities can be declared
            raise self.error("the XML declares entities or a DTD of its own, which no track does")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if self._depth >= MAX_DEPTH:
            raise self.error(f"the XML is nested more than {MAX_DEPTH} levels deep")
        if attributes:
            attributes = {name.lower(): value for name, value in attributes.items()}
        self._open = Element(
            _local(tag) or tag, attributes, self._open, self.parser.CurrentLineNumber
        )
        self._depth += 1
        self._text = ""

    def _characters(self, more: str) -> None:
        text = self._text + more
        if len(text) > 3 * _END_CHARS and len(text := _SPACES.sub(" ", text)) > 3 * _END_CHARS:
            text = f"{text[:_END_CHARS]} … {text[-_END_CHARS:]}"
        self._text = text

    def _end(self, tag: str) -> None:
        element = self._open
        element.text, self._text = self._text.strip(), ""
        self.ended.append(element)
        self._open = element.parent
        self._depth -= 1
