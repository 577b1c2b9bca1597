"""Ways to put a word in HTTP requests. In each, a web server reads that word as the last path or body."""

import gzip
from collections.abc import Callable

WORD = b"tollgate-http-word"  # examples/efficacy-http.rules looks for it


def _get(path: bytes) -> bytes:
    return b"GET /%s HTTP/1.1\r\nHost: server\r\n\r\n" % path


def _post(body: bytes, *headers: bytes) -> bytes:
    return b"\r\n".join([b"POST / HTTP/1.1", b"Host: server", *headers, b"", body])


def _chunked(word: bytes) -> bytes:
    chunks = [word[at : at + 3] for at in range(0, len(word), 3)]
    body = b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in [*chunks, b""])
    return _post(body, b"Transfer-Encoding: chunked")


def _compressed(word: bytes) -> bytes:
    body = gzip.compress(word)
    return _post(body, b"Content-Encoding: gzip", b"Content-Length: %d" % len(body))


REQUESTS: dict[str, Callable[[bytes], bytes]] = {
    "http_plain": _get,
    "http_encoded_path": lambda word: _get(b"".join(b"%%%02x" % byte for byte in word)),
    "http_chunked": _chunked,
    "http_compressed": _compressed,
    "http_pipelined": lambda word: _get(b"first") + _post(b"second", b"Content-Length: 6") + _get(word),
}
