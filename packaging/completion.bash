# Completes extract's commands, options and choices in bash. They are read from its --help.
_extract() {
    local word=$2 previous=$3 commands help value command=()
    commands=$("$1" --help | awk '/^  extract [a-z]/ { print $2 }')
    if ((COMP_CWORD > 1)) && grep -qxF -e "${COMP_WORDS[1]}" <<<"$commands"; then
        command=("${COMP_WORDS[1]}")
    fi
    help=$("$1" "${command[@]}" --help)
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    value=$(awk -v option="$previous" '/^  --/ && $1 == option { print $2 }' <<<"$help")

    COMPREPLY=()
    if [[ $value == *'|'* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "${value//|/ }" -- "$word")
    elif [[ $word == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$(awk '/^  --/ { print $1 }' <<<"$help")" -- "$word")
    elif ((COMP_CWORD == 1)); then
        mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$word")
    fi
}
complete -o default -F _extract extract
