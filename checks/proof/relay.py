"""relay.py PORT TEXT: a transparent TCP proxy that ends each connection in which it finds the text."""

import random
import socket
import struct
import sys
import threading
import time
from contextlib import suppress

PORT, TEXT = int(sys.argv[1]), sys.argv[2].encode()
SO_ORIGINAL_DST = 80


def copy(source, target):
    tail = b""
    with suppress(OSError):
        while data := source.recv(1 << 16):
            if TEXT in tail + data:
                print("refused")
                source.shutdown(socket.SHUT_RDWR)
                break
            tail = (tail + data)[-len(TEXT) :]
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)


def serve(client):
    port, address = struct.unpack_from("!2xH4s", client.getsockopt(socket.SOL_IP, SO_ORIGINAL_DST, 16))
    time.sleep(random.random() / 100)
    with client, suppress(OSError), socket.create_connection((socket.inet_ntoa(address), port)) as server:
        back = threading.Thread(target=copy, args=(server, client))
        back.start()
        copy(client, server)
        back.join()


listener = socket.create_server(("", PORT))
while True:
    threading.Thread(target=serve, args=(listener.accept()[0],)).start()
