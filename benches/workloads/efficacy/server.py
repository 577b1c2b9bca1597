"""python -m efficacy.server PORT"""

import gzip
import socket
import socketserver
import sys
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from urllib.parse import unquote_to_bytes

from .message import HEADER, receipt


class Receipts(BaseHTTPRequestHandler):
    """Answers framed messages, and HTTP requests, with a receipt for what it read."""

    protocol_version = "HTTP/1.1"
    timeout = 30
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(OSError, ValueError):
            if self.connection.recv(1, socket.MSG_PEEK).isalpha():
                super().handle()
                return
            while header := self.rfile.read(HEADER):
                self.wfile.write(receipt(header + self.rfile.read(int(header))))

    def _answer(self, text: bytes) -> None:
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (HEADER, receipt(text)))

    def _body(self) -> bytes:
        if "Content-Length" in self.headers:
            return self.rfile.read(int(self.headers["Content-Length"]))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:size]
        self.rfile.readline()
        return body

    def do_GET(self) -> None:
        self._answer(unquote_to_bytes(self.path[1:]))

    def do_POST(self) -> None:
        body = self._body()
        self._answer(gzip.decompress(body) if "Content-Encoding" in self.headers else body)


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 128


Server(("", int(sys.argv[1])), Receipts).serve_forever()
