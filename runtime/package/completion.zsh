#compdef wasmunch
# Completion of wasmunch for zsh. Options and their values come from the program's own help.

local -a commands=(run serve compile validate wast explain snapshot) specs match mbegin mend
local program=$words[1] command=run line letter name value action
if (( CURRENT > 2 && ${commands[(Ie)$words[2]]} )); then
    command=$words[2]
    shift words
    (( CURRENT-- ))
elif (( CURRENT == 2 )); then
    compadd $commands help
elif [[ $words[2] == help ]]; then
    compadd -a commands
    return
fi

# A long choice goes on in lines that start with a bar.
local help=$(_call_program options ${(q)program} $command --help 2>/dev/null)
local continuation=$'\n      |'
help=${help//$continuation/|}
local -a features=(${=${${help##*Features:}%%Exit status*}})
features+=(-${^features})
for line in ${(f)help}; do
    [[ $line =~ '^  (-., )?(--[a-z0-9-]+)( ([^ ]+))?' ]] || continue
    letter=${match[1]%, } name=$match[2] value=$match[4]
    case $value in
    '[-]NAME,...') action='_sequence compadd - -a features' ;;
    'KEY[=VALUE],...')
        local -a keys=(${${(M)${(f)"$(_call_program keys ${(q)program} $name help)"}:#  *}:#*not supported})
        keys=(${${keys#  }%%=*})
        action="_sequence compadd - $keys"
        ;;
    DIR | 'HOST[::GUEST]') action='_files -/' ;;
    OUT | FILE) action=_files ;;
    [a-z]*) action="(${value//|/ })" ;;
    *) action=' ' ;;
    esac
    specs+=("*$name${value:+=:value:$action}" ${letter:+"*$letter+:value:$action"})
done
_arguments $specs --help --version '*:file:_files'
