# shellcheck shell=bash
# Bash completion for weft and weftd. Commands, flags and choices come from the program's --help.

_weft_offer() {
    compopt +o default 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$word")
}

# The names of the sections of one kind, in the file that the command would read.
_weft_sections() {
    local file=${WEFT_CONFIG-} i
    for ((i = 1; i < ${#COMP_WORDS[@]} - 1; i++)); do
        if [[ ${COMP_WORDS[i]} == --config ]]; then
            file=${COMP_WORDS[i + 1]}
            [[ $file != = ]] || file=${COMP_WORDS[i + 2]-}
        fi
    done
    file=${file/#\~\//$HOME/}
    # compgen expands its words, so only plain names are let through.
    [[ ! -f $file ]] || sed -nE "s|^\s*\[$1\s+([[:alnum:]_./-]+)\s*\].*|\1|Ip" "$file"
}

# Where this offers nothing, bash completes the names of files.
_weft() {
    local program=${1/#\~\//$HOME/} word=$2 flag=$3 command=() help value
    COMPREPLY=()
    # Bash splits --flag=value into three words.
    [[ $flag != = ]] || flag=${COMP_WORDS[COMP_CWORD - 2]}

    if [[ ${program##*/} != weftd ]]; then
        if ((COMP_CWORD == 1)) || [[ ${COMP_WORDS[1]} == help ]]; then
            _weft_offer "--help --version $("$program" --help | awk '/^  [a-z]/ { print $1 }')"
            return
        fi
        command=("${COMP_WORDS[1]}")
    fi
    help=$("$program" "${command[@]}" --help 2>/dev/null) || return
    value=$(awk -v flag="$flag" '/^  --/ && $1 == flag { print $2 }' <<<"$help")

    if [[ $word == -* ]]; then
        _weft_offer "$(awk '/^  --/ { print $1 }' <<<"$help")"
    elif [[ $value == *'|'* ]]; then
        _weft_offer "${value//|/ }"
    elif [[ $flag == --session || $flag == --decoder ]]; then
        _weft_offer "$(_weft_sections "${flag#--}")"
    elif [[ $help == *$'\nVerbs:\n'* ]] && ((COMP_CWORD == 2)); then
        _weft_offer "$(awk '/^Verbs:/, /^$/ { if (/^  /) print $1 }' <<<"$help")"
    fi
}

complete -o default -F _weft weft weftd
