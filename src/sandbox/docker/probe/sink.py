"""The only thing that probes aim at: echoes TCP and UDP. Prints a line once it listens."""

import socket
import sys
import threading

port = int(sys.argv[1])
listener = socket.create_server(("", port))
datagrams = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
datagrams.bind(("", port))


def echo_datagrams() -> None:
    while True:
        datagrams.sendto(*datagrams.recvfrom(64))


threading.Thread(target=echo_datagrams, daemon=True).start()
print("ready", flush=True)
while True:
    with listener.accept()[0] as connection:
        try:
            connection.settimeout(2)
            connection.sendall(connection.recv(64))
        except OSError:
            continue
