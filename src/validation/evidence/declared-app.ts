import { readDockerfile } from "../../package/dockerfile/dockerfile.js";
import type { Finding } from "../../support/finding.js";
import { lastLines, truncate } from "../../support/text.js";
import type { CheckContext } from "../check.js";
import { declaredLaunch, startSandbox } from "./server.js";

const PYTHON_APP = /^[A-Za-z_][\w.]*:[A-Za-z_][\w.]*$/;
const NOT_IMPORTABLE = 42;

/**
 * Imports `module:attribute` from the working directory, and from each folder of the image that holds the module.
 * A missing library or any other error may be due to our way of starting Python, so it proves nothing.
 */
const PROBE = `
import functools, importlib, os, subprocess, sys
module, attribute = sys.argv[2].split(":")
if len(sys.argv) > 3:
    sys.path.insert(0, sys.argv[3])
    try:
        loaded = importlib.import_module(module)
    except ImportError as error:
        is_own = error.name is None and "relative import" in str(error) or (module + ".").startswith(f"{error.name}.")
        print(error)
        sys.exit(${NOT_IMPORTABLE} if is_own else 1)
    if functools.reduce(lambda found, name: getattr(found, name, None), attribute.split("."), loaded) is None:
        print(f"{module} has no {attribute}")
        sys.exit(${NOT_IMPORTABLE})
    os._exit(0)
folders = [os.getcwd()]
for folder, names, _ in os.walk("/"):
    names[:] = [name for name in names if folder != "/" or name not in ("proc", "sys", "dev")] if folder.count("/") < 5 else []
    if any(os.path.isfile(os.path.join(folder, *module.split(".")) + end) for end in (".py", "/__init__.py")):
        folders.append(folder)
for folder in folders:
    tried = subprocess.run([sys.executable, "-B", "-c", sys.argv[1], *sys.argv[1:], folder], cwd=folder, stdout=subprocess.PIPE)
    if tried.returncode != ${NOT_IMPORTABLE}:
        sys.exit(0)
sys.stdout.buffer.write(tried.stdout)
sys.exit(${NOT_IMPORTABLE})
`;

/** A warning if the manifest's `app` does not load in the image, whose command starts something else. */
export async function declaredAppFindings(context: CheckContext): Promise<Finding[]> {
  const { package: source, signal, startTimeoutMs: timeoutMs } = context;
  const app = source.document?.app;
  if (typeof app !== "string" || !PYTHON_APP.test(app) || !(await context.provider()).features.has("image")) return [];
  const commands = readDockerfile(source, context.build.buildArgs)?.instructions ?? [];
  const startsIt = commands.some(
    ({ keyword, text }) => /^(?:CMD|ENTRYPOINT)$/.test(keyword) && text.split(/[\s"',]+/).includes(app),
  );
  if (startsIt) return [];

  await using sandbox = await startSandbox(context, {
    ...(await declaredLaunch(context)),
    port: undefined,
    idle: true,
  });
  const { exitCode, stdout } = await sandbox.exec(["python3", "-B", "-c", PROBE, PROBE, app], { timeoutMs, signal });
  if (exitCode !== NOT_IMPORTABLE) return [];
  return [
    {
      code: "startup.app_not_importable",
      level: "warning",
      at: source.placeOf("app"),
      message: `app: ${app} does not load in the image (${truncate(lastLines(stdout, 1), 200)}). The image starts something else, but a tool that starts the server from the manifest will fail.`,
      fix: "Name the app that the image starts, or make this one importable.",
      data: { app },
    },
  ];
}
