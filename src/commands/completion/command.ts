import { Argument, Command, Option } from "commander";
import type { Io } from "../shared/io.js";
import { repeated, withExamples } from "../shared/options.js";

const SHELLS = ["bash", "zsh", "fish", "powershell"] as const;
type Shell = (typeof SHELLS)[number];

export function completionCommand(io: Io): Command {
  const command = new Command("completion")
    .description("Print a script that completes commands, flags and check ids in your shell")
    .addArgument(new Argument("<shell>", "the shell to print it for").choices(SHELLS))
    // The scripts call back with these, so they stay right when the commands change.
    .addOption(new Option("--word <word>").argParser(repeated).hideHelp())
    .addOption(new Option("--current <word>").hideHelp())
    .action(async (shell: Shell, { word = [], current }: { word?: string[]; current?: string }) => {
      if (current === undefined) return io.print((await import("./scripts.js")).SCRIPTS[shell]);
      const { candidatesFor } = await import("./candidates.js");
      for (const { value, description } of candidatesFor(command.parent ?? command, word, current)) {
        io.print(shell === "bash" ? value : `${value}\t${description}`);
      }
    });
  return withExamples(command, {
    'eval "$(openenv completion bash)"': "In ~/.bashrc",
    'eval "$(openenv completion zsh)"': "In ~/.zshrc",
    "openenv completion fish > ~/.config/fish/completions/openenv.fish": "Once, for fish",
    "openenv completion powershell | Out-String | Invoke-Expression": "In your PowerShell $PROFILE",
  });
}
