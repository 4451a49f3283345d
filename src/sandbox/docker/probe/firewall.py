"""Holds a network namespace that can reach only the allowed hosts. Prints a line once that is so.

Addresses and ranges go straight into the firewall. For names, this is the namespace's only resolver: it passes on
questions about allowed names, and opens the firewall to each answer before handing it back.
"""

import ipaddress
import json
import socket
import struct
import subprocess
import sys
import threading
import time

# Only a process that may administer the network can put this on its packets.
OWN_MARK = 0x6F65
REFUSED, SERVER_FAILURE = 5, 2
ADDRESS_TYPES = {1: 4, 28: 16}

settings = json.loads(sys.argv[1])

RULES = f"""
table inet openenv {{
  set ranges4 {{ type ipv4_addr; flags interval; auto-merge; }}
  set ranges6 {{ type ipv6_addr; flags interval; auto-merge; }}
  set answers4 {{ type ipv4_addr; }}
  set answers6 {{ type ipv6_addr; }}
  chain output {{
    type filter hook output priority 0; policy drop;
    oifname "lo" accept
    ct direction reply accept
    meta mark {OWN_MARK} accept
    ip daddr @ranges4 accept
    ip daddr @answers4 accept
    ip6 daddr @ranges6 accept
    ip6 daddr @answers6 accept
    icmpv6 type {{ nd-neighbor-solicit, nd-neighbor-advert }} accept
    meta l4proto tcp reject with tcp reset
  }}
}}
"""


def nft(script: str) -> None:
    result = subprocess.run(["/usr/sbin/nft", "-f", "-"], input=script, text=True, capture_output=True)
    if result.returncode != 0:
        raise OSError(result.stderr)


def additions(kind: str, addresses: list[str]) -> str:
    return "".join(f"add element inet openenv {kind}{6 if ':' in one else 4} {{ {one} }}\n" for one in addresses)


def read_name(message: bytes, at: int) -> tuple[list[bytes], int]:
    """A name's labels up to its end or to a pointer, and the offset after it."""
    labels = []
    while 0 < message[at] < 64:
        labels.append(message[at + 1 : at + 1 + message[at]].lower())
        at += message[at] + 1
    return labels, at + (2 if message[at] else 1)


def is_allowed(labels: list[bytes]) -> bool:
    for name in settings["names"]:
        first, *rest = name.encode().split(b".")
        if labels == [first, *rest] or (first == b"*" and len(labels) > len(rest) and labels[-len(rest) :] == rest):
            return True
    return False


def answered_addresses(reply: bytes) -> list[str]:
    at = read_name(reply, 12)[1] + 4
    addresses = []
    for _ in range(struct.unpack_from(">H", reply, 6)[0]):
        at = read_name(reply, at)[1]
        kind, _, _, length = struct.unpack_from(">HHIH", reply, at)
        if ADDRESS_TYPES.get(kind) == length:
            addresses.append(str(ipaddress.ip_address(reply[at + 10 : at + 10 + length])))
        at += 10 + length
    return addresses


def ask_upstream(question: bytes) -> bytes | None:
    # Built anew, so that nothing but the name and type leaves. The last record makes room for long replies.
    query = b"\x01\x00\x00\x01\x00\x00\x00\x00\x00\x01" + question + b"\x00\x00\x29\x10\x00" + bytes(6)
    for upstream in upstreams:
        try:
            with socket.socket(socket.AF_INET6 if ":" in upstream else socket.AF_INET, socket.SOCK_DGRAM) as link:
                link.setsockopt(socket.SOL_SOCKET, socket.SO_MARK, OWN_MARK)
                link.settimeout(2)
                link.connect((upstream, 53))
                link.send(b"oe" + query)
                return link.recv(4096)
        except OSError:
            continue
    return None


def answer(query: bytes) -> bytes:
    labels, end = read_name(query, 12)
    question = query[12 : end + 4]
    allowed = is_allowed(labels) and query[end - 1] == 0
    reply = ask_upstream(question) if allowed else None
    if reply is None:
        return query[:2] + bytes([0x81, 0x80 | (SERVER_FAILURE if allowed else REFUSED), 0, 1]) + bytes(6) + question
    fresh = [address for address in answered_addresses(reply) if address not in opened]
    if fresh:
        nft(additions("answers", fresh))
        opened.update(fresh)
    return query[:2] + reply[2:]


def serve() -> None:
    while True:
        try:
            query, client = resolver.recvfrom(512)
            resolver.sendto(answer(query), client)
        except (OSError, IndexError, ValueError, struct.error):
            continue


opened: set[str] = set()
nft(RULES + additions("ranges", settings["ranges"]))
resolver = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
resolver.bind(("127.0.0.1", 53))
# Containers that join this namespace share this file.
with open("/etc/resolv.conf", "r+") as configuration:
    upstreams = [words[1] for line in configuration if len(words := line.split()) > 1 and words[0] == "nameserver"]
    configuration.seek(0)
    configuration.truncate()
    configuration.write("nameserver 127.0.0.1\n")
for _ in range(4):
    threading.Thread(target=serve, daemon=True).start()
print("ready", flush=True)
time.sleep(settings["seconds"])
