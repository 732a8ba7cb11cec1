"""Small office files, written by hand so that each has just what a test needs."""

import io
import zipfile

import openpyxl

_RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_OOXML = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" '
    'xmlns:p="http://schemas.openxmlformats.org/presentationml/2006/main" '
    f'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" xmlns:r="{_RELATION}"'
)
_ODF = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "text", "table", "drawing")
)


def archive(parts):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as files:
        for name, content in parts.items():
            files.writestr(name, content)
    return out.getvalue()


def saved_again(body):
    with zipfile.ZipFile(io.BytesIO(body)) as files:
        return archive({name: files.read(name) for name in reversed(files.namelist())})


def _relations(**targets):
    """Each has its kind for an id."""
    entries = "".join(
        f'<Relationship Id="{kind}" Type="{_RELATION}/{kind}" Target="{target}"'
        + (' TargetMode="External"/>' if "://" in target else "/>")
        for kind, target in targets.items()
    )
    return f"<Relationships>{entries}</Relationships>"


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def paragraph(*runs, style=""):
    inner = "".join(each if each.startswith("<") else run(each) for each in runs)
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr>{inner}</w:p>'


def docx(body, *, footer="", footnote="", link="https://example.edu/", prologue=""):
    style = '<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>'
    note = f'<w:footnote w:id="1">{paragraph(footnote)}</w:footnote>'
    return archive(
        {
            "_rels/.rels": _relations(officeDocument="word/document.xml"),
            "word/_rels/document.xml.rels": _relations(
                styles="styles.xml", footer="footer.xml", footnotes="notes.xml", hyperlink=link
            ),
            "word/document.xml": f"{prologue}<w:document {_OOXML}>{body}</w:document>",
            "word/styles.xml": f"<w:styles {_OOXML}>{style}</w:styles>",
            "word/footer.xml": f"<w:ftr {_OOXML}>{footer}</w:ftr>",
            "word/notes.xml": f"<w:footnotes {_OOXML}>{note}</w:footnotes>",
        }
    )


def pptx(title, notes, picture=b"a map"):
    def shape(kind, text):
        mark = f'<p:nvSpPr><p:nvPr><p:ph type="{kind}"/></p:nvPr></p:nvSpPr>'
        return f"<p:sp>{mark}<a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:sp>"

    shown = '<p:pic><a:blip r:embed="image"/><a:ext cx="7200000" cy="3600000"/></p:pic>'
    slides = '<p:sldIdLst><p:sldId id="256" r:id="slide"/></p:sldIdLst>'
    return archive(
        {
            "_rels/.rels": _relations(officeDocument="/ppt/presentation.xml"),
            "ppt/presentation.xml": f"<p:presentation {_OOXML}>{slides}</p:presentation>",
            "ppt/_rels/presentation.xml.rels": _relations(slide="slide.xml"),
            "ppt/_rels/slide.xml.rels": _relations(notesSlide="notes.xml", image="map.png"),
            "ppt/slide.xml": f"<p:sld {_OOXML}>{shown}{shape('title', title)}</p:sld>",
            "ppt/notes.xml": f"<p:notes {_OOXML}>{shape('body', notes)}</p:notes>",
            "ppt/map.png": picture,
        }
    )


def opendocument(kind, body):
    content = f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    return archive({"content.xml": f"<office:document {_ODF}>{content}</office:document>"})


def xlsx(rows, edit=lambda sheet: None):
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.active.title = "Fees"
    for row in rows:
        book.active.append(row)
    edit(book.active)
    book.save(out)
    return out.getvalue()
