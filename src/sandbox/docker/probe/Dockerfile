# Our own tools, for sidecars and probes. The scripts beside this file are passed in when a container starts.
FROM python:3.12-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends busybox-static nftables \
 && rm -rf /var/lib/apt/lists/*
# The base holds no bytecode, and sidecars cannot write any.
RUN python -c "import __future__, ipaddress, json, queue, select, signal, socket, struct, subprocess, threading"
LABEL org.opencontainers.image.title="openenv-probe"
