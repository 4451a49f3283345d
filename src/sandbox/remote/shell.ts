/** One word of a POSIX shell, whatever the text holds. */
export const quote = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

export const quoteAll = (words: string[]): string => words.map(quote).join(" ");

// Names start with `_` so that they overwrite no variable of the image.
const SWITCH_USER = `
_user=\${1%%:*} _group= _name= _gid=0 _home=/
case $1 in *:*) _group=\${1#*:} ;; esac
_uid=$_user
[ "$_user" != root ] || _uid=0
if [ -r /etc/passwd ]; then
  while IFS=: read -r _n _x _u _g _x _h _x; do
    if [ "$_n" = "$_user" ] || [ "$_u" = "$_user" ]; then _name=$_n _uid=$_u _gid=$_g _home=$_h; break; fi
  done </etc/passwd
fi
case $_uid in *[!0-9]*) echo "The image has no user $_user." >&2; exit 126 ;; esac
if [ "$_uid" = "$(id -u)" ]; then set --
elif [ "$(id -u)" != 0 ]; then echo "Only a sandbox that runs as root can run a command as $_user." >&2; exit 126
elif ! setpriv --version >/dev/null 2>&1; then set -- su -p -s /bin/sh -c 'exec "$@"' -- "\${_name:-$_user}" sh
elif [ -n "$_name" ] && [ -z "$_group" ]; then set -- setpriv --reuid "$_uid" --regid "$_gid" --init-groups --
else set -- setpriv --reuid "$_uid" --regid "\${_group:-$_gid}" --clear-groups --
fi`;

export interface Launch {
  /** A name or number, with `:group` if wanted. */
  user?: string | undefined;
  workdir?: string | undefined;
  env?: Record<string, string> | undefined;
  /** Start from no variables, not from the shell's. */
  cleanEnv?: boolean | undefined;
}

/** A script that replaces its shell with the command, for services whose API cannot set a user, folder or variables. */
export function launchScript(command: string[], { user, workdir, env = {}, cleanEnv }: Launch): string {
  const assignments = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  return [
    user ? `set -- ${quote(user)}${SWITCH_USER}` : "set --",
    ...(workdir ? [`cd ${quote(workdir)} || exit 126`] : []),
    `exec "$@" env ${cleanEnv ? "-i " : ""}${user ? 'HOME="$_home" ' : ""}${quoteAll([...assignments, ...command])}`,
  ].join("\n");
}
