"""python -m efficacy.server PORT"""

import socketserver
import sys
from contextlib import suppress

from .message import HEADER, receipt


class Receipts(socketserver.StreamRequestHandler):
    timeout = 30
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(OSError, ValueError):
            while header := self.rfile.read(HEADER):
                self.wfile.write(receipt(header + self.rfile.read(int(header))))


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 128


Server(("", int(sys.argv[1])), Receipts).serve_forever()
