/** Each script asks the command for its candidates, and falls back on file names where there are none. */
export const SCRIPTS = {
  bash: `_openenv() {
  local word line words=()
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do words+=("--word=$word"); done
  COMPREPLY=()
  while IFS= read -r line; do COMPREPLY+=("$line"); done < <(
    openenv completion bash "\${words[@]}" "--current=\${COMP_WORDS[COMP_CWORD]}" 2>/dev/null
  )
}
complete -o default -F _openenv openenv`,

  zsh: `#compdef openenv
_openenv() {
  local line
  local -a before candidates
  before=("\${(@)words[2,CURRENT-1]}")
  for line in \${(f)"$(openenv completion zsh --word=\${^before} "--current=$PREFIX" 2>/dev/null)"}; do
    candidates+=("\${\${line/$'\\t'/:}%:}")
  done
  if (( $#candidates )); then _describe openenv candidates; else _files; fi
}
if [[ $funcstack[1] == _openenv ]]; then
  _openenv "$@"
else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
  compdef _openenv openenv
fi`,

  fish: `function __openenv_complete
  set -l words (commandline -opc)
  set -e words[1]
  set -l current (commandline -ct)
  set -l candidates (openenv completion fish --word=$words "--current=$current" 2>/dev/null)
  if set -q candidates[1]
    printf '%s\\n' $candidates
  else
    __fish_complete_path "$current"
  end
end
complete -c openenv -f -a '(__openenv_complete)'`,

  powershell: `Register-ArgumentCompleter -Native -CommandName openenv -ScriptBlock {
  param($current, $command, $cursor)
  $words = @($command.CommandElements | Select-Object -Skip 1 |
    Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { "--word=$($_.Extent.Text)" })
  openenv completion powershell @words "--current=$current" 2>$null | ForEach-Object {
    $value, $description = $_ -split "\`t", 2
    if (-not $description) { $description = $value }
    [System.Management.Automation.CompletionResult]::new($value, $value, 'ParameterValue', $description)
  }
}`,
};
