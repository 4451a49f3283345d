import { Command } from "commander";
import type { ForkOptions } from "../../publish/space/fork.js";
import type { Io } from "../shared/io.js";
import { keyValue, repeated, withExamples } from "../shared/options.js";
import { secretsFrom } from "./secret-flags.js";

interface Flags extends ForkOptions {
  setEnv?: Record<string, string>;
  setSecret?: string[];
  secret?: string[];
  json?: boolean;
}

export function forkCommand(io: Io): Command {
  const command = new Command("fork")
    .description("Copy a Hugging Face Space to your account, and wait until it runs")
    .argument("<space>", "OWNER/NAME, or the address of its page")
    .option("-r, --repo-id <id>", "NAME or OWNER/NAME for the copy (default: the same name)")
    .option("--private", "make the copy private")
    .option("-H, --hardware <flavor>", "hardware to run on", "cpu-basic")
    .option("-e, --set-env <KEY=VALUE>", "set a public variable (repeatable)", keyValue)
    .option("-s, --set-secret <KEY[=VALUE]>", "set a secret; KEY alone reads the environment (repeatable)", repeated)
    .option("--secret <KEY[=VALUE]>", "the same as --set-secret", repeated)
    .option("--secrets-file <file>", "set the secrets in a file of KEY=VALUE lines")
    .option("--no-wait", "do not wait until the copy runs")
    .option("--json", "print the result as JSON")
    .action(async (space: string, flags: Flags) => {
      const secrets = secretsFrom([...(flags.setSecret ?? []), ...(flags.secret ?? [])]);
      const { fork } = await import("../../publish/space/fork.js");
      const { describeStatus } = await import("./output.js");
      const { signal, onProgress } = io;
      const copy = await fork(space, { ...flags, variables: flags.setEnv, secrets, signal, onProgress });
      const lines = [`Copied ${copy.source} to ${copy.id}.`, ...describeStatus(copy)];
      io.print(flags.json ? JSON.stringify(copy, null, 2) : lines.join("\n"));
    });
  return withExamples(command, {
    "openenv fork acme/wordle": "Copy a Space under the same name",
    "openenv fork acme/wordle -r lab/wordle --private -s OPENAI_API_KEY": "Make a private copy for an organisation",
  });
}
