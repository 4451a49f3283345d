// The shell that a flattened build runs. Novita takes only Debian-based images, so bash and the GNU tools are there.
import { quote, quoteAll } from "../../remote/shell.js";

/** Holds what passes between stages. The last step removes it. */
export const WORKSHOP = "/.openenv-build";

/** What belongs to the running machine, not to the image. */
const NOT_IMAGE = [WORKSHOP, "/proc", "/sys", "/dev", "/run", "/etc/hosts", "/etc/hostname", "/etc/resolv.conf"];

const FUNCTIONS = `set -euo pipefail
shopt -s nullglob dotglob
umask 022
IFS=
export LC_ALL=C PATH=/usr/sbin:/usr/bin:/sbin:/bin
walk() { find / -xdev -mindepth 1 \\( ${NOT_IMAGE.map((path) => `-path ${path}`).join(" -o ")} \\) -prune -o "$@"; }
paths() { walk -print0 | sort -z; }
fingerprints() { walk -type d -printf '%m,%U,%G %p\\0' -o -printf '%y,%m,%U,%G,%s,%T@ %p\\0' | sort -z; }

remember_files() {
  paths >${WORKSHOP}/paths
  fingerprints >${WORKSHOP}/fingerprints
  tar -cPf ${WORKSHOP}/base.tar --format=posix --numeric-owner --no-recursion --null -T ${WORKSHOP}/paths
}

put_back_changed() {
  fingerprints | comm -z -23 ${WORKSHOP}/fingerprints - | cut -z -d ' ' -f 2- >${WORKSHOP}/changed
  [[ ! -s ${WORKSHOP}/changed ]] || tar -xpPf ${WORKSHOP}/base.tar --numeric-owner --no-recursion --null -T ${WORKSHOP}/changed
}

# Libraries go back before their successors go away; what a new folder was in the way of goes back after.
restore_files() {
  put_back_changed 2>/dev/null || true
  paths | comm -z -13 ${WORKSHOP}/paths - >${WORKSHOP}/added
  xargs -0 rm -rf -- <${WORKSHOP}/added
  put_back_changed
}

# match PATTERN: sets found to the paths that it names in the current folder.
match() {
  found=(./$1)
  [[ -e \${found[0]-} || $1 == *[*?[]* ]] || { echo "$1: not found" >&2; exit 1; }
}

# keep FOLDER PATTERN...
keep() {
  local folder=$1; shift
  mkdir -p "$folder"; cd /
  for pattern; do
    match "$pattern"
    for path in "\${found[@]}"; do cp -aH --parents "$path" "$folder"; done
  done
}

# make_folder PATH OWNER
make_folder() {
  [[ ! -d $1 ]] || return 0
  make_folder "$(dirname "$1")" "$2"
  mkdir "$1"
  [[ -z $2 ]] || chown "$2" "$1"
}

# place FOLDER TARGET OWNER MODE UNPACK PATTERN...: as COPY does, a folder's contents merge into the target.
place() {
  local folder=$1 target=$2 owner=$3 mode=$4 unpack=$5; shift 5
  cd "$folder"
  [[ -z $owner ]] || chown -hR "$owner" .
  [[ -z $mode ]] || chmod -R "$mode" .
  for pattern; do
    match "$pattern"
    for path in "\${found[@]}"; do
      if [[ -d $path ]]; then
        make_folder "$target" "$owner"
        (cd "$path" && find . -mindepth 1 -maxdepth 1 -print0 | tar -c --numeric-owner --null -T -) |
          tar -xp --numeric-owner --keep-directory-symlink -C "$target"
      elif [[ -n $unpack && -n $(tar -tf "$path" 2>/dev/null) ]]; then
        make_folder "$target" "$owner"
        tar -xpf "$path" --numeric-owner -C "$target"
      else
        if [[ $target == */ ]]; then make_folder "$target" "$owner"; else make_folder "$(dirname "$target")" "$owner"; fi
        cp -aH --remove-destination "$path" "$target"
      fi
    done
  done
  cd /; rm -rf "$folder"
}

# mount_at SOURCE TARGET NUMBER, and unmount with the same: a mount, made of moves.
mount_at() {
  local parent=$(dirname "$2")
  while [[ ! -d $parent ]]; do printf '%s\\0' "$parent"; parent=$(dirname "$parent"); done >${WORKSHOP}/made-$3
  mkdir -p "$(dirname "$2")"
  [[ ! -e $2 ]] || mv -T "$2" ${WORKSHOP}/hidden-$3
  mv -T "$1" "$2"
}
unmount() {
  mv -T "$2" "$1"
  [[ ! -e ${WORKSHOP}/hidden-$3 ]] || mv -T ${WORKSHOP}/hidden-$3 "$2"
  xargs -0r rmdir --ignore-fail-on-non-empty <${WORKSHOP}/made-$3
}
`;

export const OPEN_WORKSHOP = `mkdir -p ${WORKSHOP} && printf %s ${quote(FUNCTIONS)} >${WORKSHOP}/functions`;

/** One command of a script, with its words quoted. */
export const call = (...words: string[]): string => quoteAll(words);

export const script = (...lines: string[]): string => [`. ${WORKSHOP}/functions`, ...lines].join("\n");

/** An owner as `chown` takes it: alone, a name brings its group and a number is the group's too. */
export const ownerOf = (user: string): string =>
  !user || user.includes(":") ? user : /^\d+$/.test(user) ? `${user}:${user}` : `${user}:`;
