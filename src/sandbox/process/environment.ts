/** What programs need to find their way around a machine. Nothing else is passed on, so no token is. */
const PASSED_ON =
  /^(PATH|PATHEXT|HOME|USER|LOGNAME|LANG|LC_\w+|TZ|SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC|USERPROFILE|(LOCAL)?APPDATA|PROGRAMFILES|VIRTUAL_ENV|CONDA_PREFIX|PYENV_(ROOT|VERSION)|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS)$/i;

/** The environment of a sandbox's processes. Later layers win. */
export function sandboxEnvironment(...layers: (Record<string, string> | undefined)[]): Record<string, string> {
  const inherited = Object.entries(process.env).flatMap(([name, value]) =>
    // Windows spells it `Path`, and would keep both spellings.
    PASSED_ON.test(name) && value !== undefined ? [[name.toUpperCase() === "PATH" ? "PATH" : name, value]] : [],
  );
  return Object.assign(Object.fromEntries(inherited), ...layers);
}
