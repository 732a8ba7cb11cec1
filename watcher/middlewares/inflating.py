"""Undoes a Content-Encoding, wholly or not at all.

Scrapy's own middleware gives whatever came before a cut, which would pass for a shorter page.
"""

import re
import sys
import zlib
from collections.abc import Callable, Generator, Iterator
from io import BytesIO

import brotli
from scrapy import Request
from scrapy.http import Response
from scrapy.responsetypes import responsetypes

from watcher.download.failures import BadAnswerError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_INFLATED_BYTES = 64 * 1024 * 1024
MAX_LAYERS = 4

_CHUNK = 64 * 1024
# Small, since what is left of a piece is copied for each gzip member in it.
_PIECE = 8 * 1024
_GZIP = b"\x1f\x8b"
# What servers put in this header by mistake, over a plain body.
_NO_ENCODING = re.compile(
    r"|identity|none|binary|[78]bit|(aws-)?chunked|(utf|iso|windows|cp)[-_]?\d.*|(us-)?ascii|text.*"
)


class InflatingMiddleware:
    def process_request(self, request: Request) -> None:
        request.headers.setdefault("Accept-Encoding", "gzip, deflate, br, zstd")

    def process_response(self, request: Request, response: Response) -> Response:
        named = b",".join(response.headers.getlist("Content-Encoding")).decode("latin-1")
        if not named or not response.body or "download_stopped" in response.flags:
            return response
        try:
            body = inflate(response.body, named)
        except BadAnswerError as error:
            if response.status < 300:
                # A failure lives on, and its traceback would keep all that was inflated.
                raise error.with_traceback(None) from None
            body = b""  # The status says more than the body could.
        del response.headers["Content-Encoding"]
        kind = responsetypes.from_args(headers=response.headers, url=response.url, body=body)
        return response.replace(cls=kind, body=body)


def inflate(body: bytes, content_encoding: str) -> bytes:
    """Raises BadAnswerError."""
    named = (name.strip() for name in content_encoding.lower().split(","))
    layers = [name for name in named if not _NO_ENCODING.fullmatch(name)]
    if len(layers) > MAX_LAYERS:
        raise BadAnswerError(f"the body is compressed more than {MAX_LAYERS} times")
    for name in reversed(layers):
        if name not in _DECODERS:
            raise BadAnswerError(f"the body has an unknown Content-Encoding, {name[:40]!r}")
        body = _joined(_DECODERS[name](body), name)
    return body


def _joined(chunks: Iterator[bytes], name: str) -> bytes:
    with BytesIO() as whole:
        try:
            for chunk in chunks:
                whole.write(chunk)
                if whole.tell() > MAX_INFLATED_BYTES:
                    raise BadAnswerError(f"the body inflates to over {MAX_INFLATED_BYTES >> 20} MB")
            return whole.getvalue()
        except EOFError:
            fault = BadAnswerError(f"the body's {name} data is cut short")
        except (zlib.error, brotli.error, zstd.ZstdError):
            fault = BadAnswerError(f"the body's {name} data is damaged")
    # Out here it has no context, which would keep the decoder and its window.
    raise fault


def _gzip(body: bytes) -> Iterator[bytes]:
    """As in a browser, stray bytes after the last member are left out."""
    end = yield from _zlib_stream(body, 0, 16 + zlib.MAX_WBITS)
    while body.startswith(_GZIP, end):
        end = yield from _zlib_stream(body, end, 16 + zlib.MAX_WBITS)


def _deflate(body: bytes) -> Iterator[bytes]:
    """Some servers leave out zlib's header."""
    has_header = int.from_bytes(body[:2]) & 0x0F00 == 0x0800 and int.from_bytes(body[:2]) % 31 == 0
    yield from _zlib_stream(body, 0, zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)


def _zlib_stream(body: bytes, at: int, wbits: int) -> Generator[bytes, None, int]:
    """Returns where the stream ended."""
    inflater = zlib.decompressobj(wbits)
    while not inflater.eof:
        if not (piece := body[at : at + _PIECE]):
            raise EOFError
        at += len(piece)
        yield inflater.decompress(piece)  # At most about a thousand times the piece.
    return at - len(inflater.unused_data)


def _brotli(body: bytes) -> Iterator[bytes]:
    inflater = brotli.Decompressor()
    yield inflater.process(body, output_buffer_limit=_CHUNK)
    while not inflater.is_finished():
        if not (chunk := inflater.process(b"", output_buffer_limit=_CHUNK)):
            raise EOFError
        yield chunk


def _zstd(body: bytes) -> Iterator[bytes]:
    with zstd.ZstdFile(BytesIO(body)) as file:
        while chunk := file.read(_CHUNK):
            yield chunk


_DECODERS: dict[str, Callable[[bytes], Iterator[bytes]]] = {
    "gzip": _gzip,
    "x-gzip": _gzip,
    "deflate": _deflate,
    "br": _brotli,
    "zstd": _zstd,
}
