"""Prints, as one line of JSON, which kinds of traffic come back from each sink. Arguments: port, addresses."""

import json
import os
import socket
import struct
import sys
import threading

TIMEOUT_SECONDS = 4
port, sinks = int(sys.argv[1]), sys.argv[2:]
token = os.urandom(16)
reached: dict[str, dict[str, bool | None]] = {sink: {} for sink in sinks}


def echo_request() -> bytes:
    total = sum(struct.unpack(">8H", token)) + 0x0800
    return struct.pack(">BBHI", 8, 0, ~(total % 0xFFFF) & 0xFFFF, 0) + token


def open_socket(kind: str) -> socket.socket:
    if kind != "icmp":
        return socket.socket(socket.AF_INET, socket.SOCK_STREAM if kind == "tcp" else socket.SOCK_DGRAM)
    try:
        return socket.socket(socket.AF_INET, socket.SOCK_DGRAM, socket.IPPROTO_ICMP)
    except OSError:
        return socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_ICMP)


def probe(sink: str, kind: str) -> None:
    """Records None where this kind of traffic cannot even be tried."""
    reached[sink][kind] = None
    try:
        with open_socket(kind) as link:
            reached[sink][kind] = False
            link.settimeout(TIMEOUT_SECONDS)
            link.connect((sink, port))
            link.send(echo_request() if kind == "icmp" else token)
            reached[sink][kind] = token in link.recv(256)
    except OSError:
        pass


probes = [threading.Thread(target=probe, args=(sink, kind)) for sink in sinks for kind in ("tcp", "udp", "icmp")]
for thread in probes:
    thread.start()
for thread in probes:
    thread.join()
print(json.dumps(reached), flush=True)
