// Each script passes the words up to the cursor to Gaffer, and hands the answer to the shell's own completion.

const BASH = `# Completion for gaffer. In ~/.bashrc: source <(gaffer completion bash)
_gaffer() {
  local kind word quoted=\${COMP_WORDS[COMP_CWORD]%%[!\\"\\']*} earlier=("\${COMP_WORDS[@]:1:COMP_CWORD-1}")
  COMPREPLY=()
  {
    read -r kind
    while IFS=$'\\t' read -r word _; do
      [[ $quoted ]] || word=\${word// /\\\\ }
      [[ $word == "$2"* ]] && COMPREPLY+=("$word")
    done
  } < <(command gaffer completion bash "\${earlier[@]/#/--word=}" "--word=$2" 2>/dev/null)
  case $kind in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
  esac
}
complete -F _gaffer gaffer
`;

const ZSH = `#compdef gaffer
# Completion for gaffer. In ~/.zshrc, after compinit: source <(gaffer completion zsh)
_gaffer() {
  local -a typed answer candidates
  local line
  typed=("\${(@Q)words[2,CURRENT-1]}" "$PREFIX")
  answer=("\${(@f)$(command gaffer completion zsh "\${(@)typed/#/--word=}" 2>/dev/null)}")
  compset -P 1 '--*='
  case $answer[1] in
    files) _files ;;
    folders) _files -/ ;;
    *)
      for line in "\${(@)answer[2,-1]}"; do candidates+=("\${\${line/$'\\t'/:}%:}"); done
      _describe gaffer candidates
      ;;
  esac
}
# As a file named _gaffer in $fpath, this script is itself run to complete.
if [[ $funcstack[1] == _gaffer ]]; then _gaffer; else compdef _gaffer gaffer; fi
`;

const FISH = `# Completion for gaffer. In ~/.config/fish/config.fish: gaffer completion fish | source
function __gaffer_complete
    set -l earlier (commandline -opc)
    set -e earlier[1]
    set -l typed (commandline -ct)
    set -l answer (command gaffer completion fish --word=$earlier "--word=$typed" 2>/dev/null)
    set -l flag (string match -r -- '^--[^=]+=' "$typed")
    set -l value (string replace -r -- '^--[^=]+=' '' "$typed")
    switch "$answer[1]"
        case files
            set answer (__fish_complete_path "$value")
        case folders
            set answer (__fish_complete_directories "$value")
        case '*'
            set -e answer[1]
    end
    string join -- \\n "$flag"$answer
end
complete -c gaffer -f -a '(__gaffer_complete)'
`;

export const SCRIPTS = { bash: BASH, zsh: ZSH, fish: FISH };
