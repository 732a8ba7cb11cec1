"""Tells which kind of office file an archive is, and reads it as a Document."""

from watcher.content.documents import opaque
from watcher.content.documents.limited import read_limited
from watcher.content.documents.pdf import own_title
from watcher.records import BlockKind, Document, Format, Source


def read_office(source: Source) -> Document:
    """Raises UnreadableError."""
    document = read_limited(_read, source.body, "office file")
    if isinstance(document, str) or not document.blocks:
        return opaque.read_opaque(source, document if isinstance(document, str) else opaque.NO_TEXT)
    # A sheet's name, such as "Sheet1", or a row of column headings makes a poor title.
    opening = (b for b in document.blocks[:2] if b.kind not in (BlockKind.ROW, BlockKind.BYTES))
    lines = [block.text for block in sorted(opening, key=lambda block: block.slot == "sheet")]
    titles = (own_title(each) for each in (document.title, *lines))
    title = next(filter(None, titles), opaque.file_name(source))
    return Document(format=Format.OFFICE, title=title, blocks=document.blocks)


def _read(body: bytes) -> Document | str:
    """The document, or the reason why only its bytes can be compared."""
    from zipfile import BadZipFile

    from watcher.content.documents.office import archive, ooxml, opendocument
    from watcher.content.documents.office.blocks import limited

    try:
        files = archive.Archive(body)
        if files.xml("META-INF/manifest.xml").find(".//{*}encryption-data") is not None:
            return opaque.ENCRYPTED
        main = next(iter(files.related("", "officeDocument")), "")
        if "content.xml" in files.names and not main:
            blocks, properties = opendocument.read(files), ["meta.xml"]
        elif main.endswith(".xml") and (read := ooxml.READERS.get(files.kind(main))):
            blocks, properties = read(files, main), files.related("", "core-properties")
        else:
            return opaque.NO_TEXT
        titles = (files.xml(name).findtext(".//{*}title") for name in properties)
        title = next(titles, "") or ""
        return Document(format=Format.OFFICE, title=title, blocks=tuple(limited(blocks)))
    except BadZipFile:
        raise archive.broken() from None
