# Completion of wasmunch for bash. Options and their values come from the program's own help.

_wasmunch() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local commands="run serve compile validate wast explain snapshot" command=run help options value
    if [[ $current == = ]]; then
        current=
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    if ((COMP_CWORD > 1)) && [[ " $commands " == *" ${COMP_WORDS[1]} "* ]]; then
        command=${COMP_WORDS[1]}
    fi

    # Lines of "--name" or "--name VALUE". A long choice goes on in lines that start with a bar.
    help=$("$1" "$command" --help 2>/dev/null)
    options=$(sed -nE 's/^  (-., )?(--[a-z0-9-]+( [^ ]+)?).*/\2/p' <<<"${help//$'\n      |'/|}")
    if [[ $previous == -? ]]; then
        previous=$(sed -nE "s/^  $previous, (--[a-z]+).*/\1/p" <<<"$help")
    fi
    value=$(awk -v name="$previous" '$1 == name { print $2 }' <<<"$options")

    COMPREPLY=()
    case $value in
    '[-]NAME,...')
        # Only the last name of the list is completed, after its comma and its minus.
        local before=${current%"${current##*,}"}
        [[ $current == "$before"-* ]] && before+=-
        options=$(sed -n '/^Features:/,/^$/ { s/^Features://; p; }' <<<"$help")
        compopt +o default 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -P "$before" -W "$options" -- "${current#"$before"}")
        ;;
    'KEY[=VALUE],...')
        local before=${current%"${current##*,}"}
        options=$("$1" "$previous" help 2>/dev/null | sed -nE '/not supported$/d; s/^  ([a-z0-9-]+)=.*/\1/p')
        compopt +o default 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -P "$before" -W "$options" -- "${current#"$before"}")
        ;;
    DIR | 'HOST[::GUEST]') compopt -o dirnames +o default 2>/dev/null ;;
    [a-z]*) mapfile -t COMPREPLY < <(compgen -W "${value//|/ }" -- "$current") ;;
    OUT | FILE) ;;
    ?*) compopt +o default 2>/dev/null ;;
    *)
        if [[ $current == -* ]]; then
            options="$(cut -d ' ' -f 1 <<<"$options") --help --version"
            mapfile -t COMPREPLY < <(compgen -W "$options" -- "$current")
        elif ((COMP_CWORD == 1)); then
            compopt -o filenames 2>/dev/null
            mapfile -t COMPREPLY < <(compgen -f -W "$commands help" -- "$current")
        elif ((COMP_CWORD == 2)) && [[ $previous == help ]]; then
            compopt +o default 2>/dev/null
            mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$current")
        fi
        ;;
    esac
    return 0
}

complete -o default -F _wasmunch wasmunch
