"""Carries many connections to one loopback port over this process's standard streams.

A frame is a kind (1 byte), a connection number (3), a length (4) and that many bytes. Ends with its input.
"""

import os
import queue
import socket
import struct
import sys
import threading

OPEN, DATA, CLOSE, TAKEN = range(4)
# Frames on their way for one connection, so that a flooding server holds up only itself.
WINDOW = 8

port = int(sys.argv[1])
output_lock = threading.Lock()
connections: dict[int, "Connection"] = {}


def send(kind: int, number: int, payload: bytes = b"") -> None:
    with output_lock:
        sys.stdout.buffer.write(struct.pack(">II", kind << 24 | number, len(payload)) + payload)
        sys.stdout.buffer.flush()


class Connection:
    def __init__(self, number: int) -> None:
        self.number = number
        self.outgoing: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.window = threading.Semaphore(WINDOW)
        self.closed = False
        threading.Thread(target=self.run, daemon=True).start()

    def run(self) -> None:
        try:
            with socket.socket() as server:
                server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                server.connect(("127.0.0.1", port))
                threading.Thread(target=self.write_to, args=(server,), daemon=True).start()
                while self.window.acquire() and not self.closed and (chunk := server.recv(65536)):
                    send(DATA, self.number, chunk)
        except OSError:
            pass
        self.outgoing.put(b"")
        send(CLOSE, self.number)

    def write_to(self, server: socket.socket) -> None:
        try:
            while chunk := self.outgoing.get():
                server.sendall(chunk)
            self.closed = True
            self.window.release()
            server.shutdown(socket.SHUT_RDWR)
        except OSError:
            pass


threading.stack_size(256 * 1024)
while len(header := sys.stdin.buffer.read(8)) == 8:
    tag, length = struct.unpack(">II", header)
    kind, number, payload = tag >> 24, tag & 0xFFFFFF, sys.stdin.buffer.read(length)
    if kind == OPEN:
        connections[number] = Connection(number)
    elif number not in connections:
        continue
    elif kind == DATA:
        connections[number].outgoing.put(payload)
    elif kind == TAKEN:
        connections[number].window.release()
    elif kind == CLOSE:
        connections.pop(number).outgoing.put(b"")
os._exit(0)
