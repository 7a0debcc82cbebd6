# Bash completion for querygate. The commands and options come from its own --help.
# shellcheck shell=bash

_querygate_choices() {
    local current=$1 previous=$2 program=${COMP_WORDS[0]} words=() word
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $word =~ ^[a-z]+$ && ${#words[@]} -lt 2 ]] || break
        words+=("$word")
    done
    case $previous in
    --format) echo table json csv ;;
    --kind) echo run ask search ;;
    --status) echo answered blocked failed cancelled ;;
    --scope) echo querygate:inspect ;;
    *)
        if [[ $current == -* ]]; then
            "$program" "${words[@]}" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]*'
        elif ((COMP_CWORD == ${#words[@]} + 1)); then
            "$program" --help | sed -nE "s/^  ${words[*]}${words[*]:+ }([a-z]+) .*/\1/p"
        fi
        ;;
    esac
}

_querygate() {
    mapfile -t COMPREPLY < <(compgen -W "$(_querygate_choices "$2" "$3" | sort -u)" -- "$2")
}

complete -o default -F _querygate querygate
