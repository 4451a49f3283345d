# shellcheck shell=bash
# What `containerd` and `vm` share: a Debian 13 root folder, whose Docker 26 has the containerd image store.

state=${TEST_ENGINES_DIR:-/var/tmp/openenv-test-engines}
registry=127.0.0.1:${TEST_REGISTRY_PORT:-5055}
# Base images come from the registry of scripts/test-engine. The proxy is a closed port, so any other pull fails at once.
daemon_settings="\"features\": {\"containerd-snapshotter\": true}, \"registry-mirrors\": [\"http://$registry\"],
  \"proxies\": {\"https-proxy\": \"http://127.0.0.1:9\", \"no-proxy\": \"127.0.0.1,localhost\"}"

# inside ROOT SCRIPT
inside() {
  # shellcheck disable=SC2016
  DEBIAN_FRONTEND=noninteractive unshare --mount sh -ec \
    'mount -t proc proc "$1/proc"; mount --rbind /dev "$1/dev"; exec chroot "$1" sh -ec "$2"' - "$@"
}

make_root() {
  [[ -d $state/root ]] && return
  local root=$state/root.new
  rm -rf "$root"
  debootstrap --variant=minbase trixie "$root"
  install /dev/stdin "$root/usr/sbin/policy-rc.d" <<<$'#!/bin/sh\nexit 101'
  echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/unsafe-io"
  inside "$root" 'apt-get install -y --no-install-recommends docker.io && apt-get clean'
  mv "$root" "$state/root"
}

# wait_for SECONDS COMMAND...
wait_for() {
  local end=$((SECONDS + $1))
  until "${@:2}" >/dev/null 2>&1; do
    ((SECONDS < end)) || return 1
    sleep 0.5
  done
}

# stop NAME WORD: ends the process of NAME.pid, if WORD in its command line shows that the id has not been reused.
stop() {
  local pid
  pid=$(cat "$state/$1.pid" 2>/dev/null) || return 0
  if grep -qs "$2" "/proc/$pid/cmdline"; then kill "$pid" && tail --pid="$pid" -f /dev/null; fi
  rm -f "$state/$1.pid"
}

# logged NAME STEP...: runs the steps, and shows their output only if one fails.
logged() {
  local log=$state/$1-setup.log step
  mkdir -p "$state"
  exec 3>&2
  set -E
  # shellcheck disable=SC2064
  trap "tail -n 20 '$log' >&3; echo 'Failed: see the logs in $state' >&3" ERR
  for step in "${@:2}"; do $step; done >"$log" 2>&1 </dev/null
  trap - ERR
}
