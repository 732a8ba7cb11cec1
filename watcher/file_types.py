"""Tells documents and downloads from pages, by their address or their Content-Type."""

import re
from urllib.parse import urlsplit

_DOWNLOAD_ENDING = re.compile(
    r"\.(a?png|jpe?g|jfif|jxl|gif|svgz?|webp|avif|hei[cf]|bmp|tiff?|ico|psd|eps"
    r"|mp[34g]|mpeg|m4[abv]|m3u8|mov|avi|mkv|webm|wm[av]|flv|swf|3gp|og[agv]|opus|wav|flac|aac|aiff?"
    r"|woff2?|[ot]tf|ttc|eot"
    r"|zip|tar|t?gz|t?bz2|t?xz|zst|lzma|7z|rar|cab|iso|img|[jw]ar|whl|egg"
    r"|exe|msix?|dll|dmg|pkg|deb|rpm|apk|ipa|appimage|css|m?js|wasm|(css|js)\.map)$",
    re.I,
)
_DOWNLOAD_TYPE = re.compile(
    r"(image|video|audio|font)/.+|text/css|(text|application)/(x-)?(java|ecma)script"
    r"|application/(x-)?(zip(-compressed)?|g?tar|gzip|bzip2?|xz|zstd|lzma|compress(ed)?"
    r"|(7z|rar)-compressed|java-archive|iso9660-image|font-.+|ogg|mp4|wasm|shockwave-flash|mpegurl"
    r"|msdownload|msdos-program|msi|ms-installer|executable|apple-diskimage|rpm"
    r"|debian-package|redhat-package-manager)"
    r"|application/vnd\.(rar|ms-fontobject|ms-cab-compressed|android\.package-archive"
    r"|debian\.binary-package|microsoft\.portable-executable|apple\.mpegurl)"
)
_PICTURE_TYPE = re.compile(r"image/(a?png|p?jpe?g|gif|webp|avif|svg)\b", re.I)
_DOCUMENT = r"(pdf|rtf|txt|[ct]sv|doc[xm]?|xls[xmb]?|pp[ts]x?|od[tspg]|epub)"
_GZIPPED_DATA = re.compile(r"\.(jsonl?|ndjson|geojson|xml|[ct]sv|txt)\.gz([?#\";]|$)", re.I)
_DOCUMENT_PATH = re.compile(
    rf"/[^/:]*\.{_DOCUMENT}(;[^/]*|/[\da-f-]{{36}})?$|/[^/:]*\.(json|xml)$|/@@download(/|$)"
    r"|/(download|attachment|(get|download)[_-]?(file|document))s?/\d+/?$|/\d+/download/?$",
    re.I,
)
_DOCUMENT_QUERY = re.compile(
    rf"(^|&)(\w*(file|doc|path|name)\w*=[^&]*\.{_DOCUMENT}|format=pdf|wpdmdl=\d+)(&|$)", re.I
)
_DOWNLOAD_SCRIPT = re.compile(
    r"/(download|attachment|(get|download|show|view)[_-]?(file|doc(ument)?))(\.\w+)?$", re.I
)


def is_download(url: str) -> bool:
    """Whether the address names media, a font, an archive, an installer, a style or a script."""
    name = urlsplit(url).path.rpartition("/")[2].partition(";")[0]
    # A wiki's File:Map.png is a page about the file.
    return ":" not in name and bool(_DOWNLOAD_ENDING.search(name)) and not is_gzipped_data(name)


def is_gzipped_data(name: str) -> bool:
    """`name` is a URL or a Content-Disposition header."""
    return _GZIPPED_DATA.search(name) is not None


def media_type(content_type: str | None) -> str:
    """A Content-Type header without its parameters, such as "text/html"."""
    return re.split("[;,]", content_type or "")[0].strip().lower()


def is_download_type(content_type: str | None) -> bool:
    """The same as `is_download`, for a Content-Type header."""
    return _DOWNLOAD_TYPE.fullmatch(media_type(content_type)) is not None


def is_picture_type(content_type: str) -> bool:
    """Whether it names a kind of picture that can be compared."""
    return _PICTURE_TYPE.match(content_type) is not None


def is_document(url: str) -> bool:
    parts = urlsplit(url)
    if (
        _DOCUMENT_PATH.search(parts.path)
        or _DOCUMENT_QUERY.search(parts.query)
        or is_gzipped_data(url)
    ):
        return True
    names_one = re.search(r"(^|&)\w*(id|file|doc)=[^&]", parts.query, re.I)
    return bool(names_one and _DOWNLOAD_SCRIPT.search(parts.path))
