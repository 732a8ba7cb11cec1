"""The parts of an office file, which is a zip archive of XML."""

import hashlib
import io
import posixpath
from functools import cache
from urllib.parse import unquote
from zipfile import ZipFile

from lxml import etree

from watcher.errors import DamagedError, TooLargeError

MAX_UNPACKED_BYTES = 512 * 1024 * 1024

Element = etree._Element

_PARSER = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)


def broken() -> DamagedError:
    return DamagedError("the office file is damaged or cut short")


def name_of(element: Element) -> str:
    """Without its namespace, of which each format has several versions."""
    return element.tag.rpartition("}")[2]


def attribute(element: Element | None, name: str) -> str:
    """Likewise. An attribute with a namespace comes before its namesake with none."""
    if element is None:
        return ""
    found = (value for key, value in element.items() if str(key).endswith("}" + name))
    return str(next(found, element.get(name, "")))


class Archive:
    def __init__(self, body: bytes) -> None:
        self.body = body
        self.zip = ZipFile(io.BytesIO(body))
        self.names = set(self.zip.namelist())
        self.relations = cache(self._relations)

    def check_size(self) -> None:
        # zipfile unpacks no more than the size that a member declares.
        if sum(member.file_size for member in self.zip.infolist()) > MAX_UNPACKED_BYTES:
            limit = MAX_UNPACKED_BYTES // 2**20
            raise TooLargeError(f"the office file is over the limit of {limit} MiB when unpacked")

    def xml(self, name: str) -> Element:
        """A part that is not there is empty."""
        if name not in self.names:
            return etree.Element("missing")
        self.check_size()
        with self.zip.open(name) as part:
            tree = etree.parse(part, _PARSER)
        if next(tree.iter(etree.Entity), None) is not None:
            raise DamagedError("the office file declares XML entities, which are not read")
        return tree.getroot()

    def kind(self, name: str) -> str:
        if name not in self.names:
            raise broken()
        return name_of(self.xml(name))

    def digest(self, name: str) -> str:
        """Of a picture. One that is only linked goes by its address."""
        return hashlib.sha256(self.zip.read(name)).hexdigest() if name in self.names else name

    def target(self, part: str, identifier: str) -> str:
        return self.relations(part).get(identifier, ("", ""))[1]

    def related(self, part: str, kind: str) -> list[str]:
        return [target for each, target in self.relations(part).values() if each == kind]

    def _relations(self, part: str) -> dict[str, tuple[str, str]]:
        """The kind of each, and the part or the address that it leads to."""
        folder, name = posixpath.split(part)
        found = {}
        for each in self.xml(posixpath.join(folder, "_rels", f"{name}.rels")):
            target = each.get("Target", "")
            if each.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join("/", folder, unquote(target)))[1:]
            found[each.get("Id", "")] = each.get("Type", "").rpartition("/")[2], target
        return found
