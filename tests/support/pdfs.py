"""Writes small, valid PDFs."""

import zlib


def pdf(*pages, title="", created="20270104", scan=None, size=(595, 842), trailer=""):
    """Each page is its lines. `scan` is four grey pixels, of this `size` at every page's foot."""
    image = b"/Subtype/Image/Width 2/Height 2/ColorSpace/DeviceGray/BitsPerComponent 8"
    kids = " ".join(f"{6 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>".encode(),
        f"<</Title({title})/CreationDate(D:{created})>>".encode(),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
        _stream(scan or bytes(4), image),
    ]
    for lines in pages:
        drawn = f"q {size[0]} 0 0 {size[1]} 0 0 cm /I Do Q " if scan else ""
        drawn += "BT /F 10 Tf 14 TL 40 800 Td " + "".join(f"({x}) Tj T* " for x in lines) + "ET"
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents {len(objects) + 2} 0 R"
            "/Resources<</Font<</F 4 0 R>>/XObject<</I 5 0 R>>>>>>".encode()
        )
        objects.append(_stream(drawn.encode("cp1252")))
    body, table = b"%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    size = len(objects) + 1
    end = f"xref\n0 {size}\n{table}trailer<</Size {size}/Root 1 0 R/Info 3 0 R{trailer}>>"
    return body + f"{end}\nstartxref\n{len(body)}\n%%EOF\n".encode()


def _stream(data, entries=b""):
    packed = zlib.compress(data, 1)
    head = b"<<%s/Filter/FlateDecode/Length %d>>" % (entries, len(packed))
    return b"%s\nstream\n%s\nendstream" % (head, packed)
