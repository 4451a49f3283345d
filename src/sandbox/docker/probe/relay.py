"""Carries many connections over this process's standard streams: in to one loopback port, and out from others.

Arguments: the server's port, then the ports to listen on. A frame is a kind (1 byte), a connection number (3),
a length (4) and that many bytes. Ends with its input.
"""

import itertools
import os
import queue
import socket
import struct
import sys
import threading

OPEN, DATA, CLOSE, TAKEN, READY = range(5)
# Frames on their way for one connection, so that a flooding server holds up only itself.
WINDOW = 8
# Connections that the sandbox opens take the upper half of the numbers.
OUTWARD = 0x800000

port, *service_ports = map(int, sys.argv[1:])
outward_count = itertools.count()
output_lock = threading.Lock()
connections: dict[int, "Connection"] = {}


def send(kind: int, number: int, payload: bytes = b"") -> None:
    with output_lock:
        sys.stdout.buffer.write(struct.pack(">II", kind << 24 | number, len(payload)) + payload)
        sys.stdout.buffer.flush()


class Connection:
    def __init__(self, number: int, accepted: socket.socket | None = None) -> None:
        self.number = number
        self.accepted = accepted
        self.outgoing: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.window = threading.Semaphore(WINDOW)
        self.closed = False

    def start(self) -> None:
        threading.Thread(target=self.run, daemon=True).start()

    def run(self) -> None:
        try:
            with self.accepted or socket.socket() as peer:
                peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                if not self.accepted:
                    peer.connect(("127.0.0.1", port))
                threading.Thread(target=self.write_to, args=(peer,), daemon=True).start()
                while self.window.acquire() and not self.closed and (chunk := peer.recv(65536)):
                    send(DATA, self.number, chunk)
        except OSError:
            pass
        self.outgoing.put(b"")
        send(CLOSE, self.number)

    def write_to(self, peer: socket.socket) -> None:
        try:
            while chunk := self.outgoing.get():
                peer.sendall(chunk)
            self.closed = True
            self.window.release()
            peer.shutdown(socket.SHUT_RDWR)
        except OSError:
            pass


def carry_out(listener: socket.socket) -> None:
    while True:
        accepted, _ = listener.accept()
        number = OUTWARD + next(outward_count) % OUTWARD
        connection = connections[number] = Connection(number, accepted)
        send(OPEN, number, str(listener.getsockname()[1]).encode())
        connection.start()


threading.stack_size(256 * 1024)
for service_port in service_ports:
    threading.Thread(target=carry_out, args=(socket.create_server(("127.0.0.1", service_port)),), daemon=True).start()
send(READY, 0)
while len(header := sys.stdin.buffer.read(8)) == 8:
    tag, length = struct.unpack(">II", header)
    kind, number, payload = tag >> 24, tag & 0xFFFFFF, sys.stdin.buffer.read(length)
    if kind == OPEN:
        connections[number] = Connection(number)
        connections[number].start()
    elif number not in connections:
        continue
    elif kind == DATA:
        connections[number].outgoing.put(payload)
    elif kind == TAKEN:
        connections[number].window.release()
    elif kind == CLOSE:
        connections.pop(number).outgoing.put(b"")
os._exit(0)
