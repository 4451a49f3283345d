/**
 * A GitHub Actions job obeys any line of its output that starts with `::`, indented or not, and `##[` anywhere.
 * `spell` writes the character that makes such a command in another way.
 */
export function withoutWorkflowCommands(text: string, spell = (character: string): string => `\\${character}`): string {
  return text
    .replace(/^([^\S\n\r\u2028\u2029]*):(?=:)/gm, (_, indent) => indent + spell(":"))
    .replace(/(?<=##)\[/g, spell);
}
