_thera() {
    local line=${COMP_LINE:0:COMP_POINT} value files=
    # Bash also breaks words at = and :, and replaces only the last piece, which is $2.
    local kept=${line##*[[:space:]]}
    kept=${kept%"$2"}
    COMPREPLY=()
    while IFS=$'\t' read -r value _; do
        if [[ $value == :files ]]; then files=1; else COMPREPLY+=("${value#"$kept"}"); fi
    done < <(command thera --complete "$line" 2>/dev/null)
    if [[ $files ]]; then
        compopt -o filenames 2>/dev/null
        while IFS= read -r value; do COMPREPLY+=("$value"); done < <(compgen -f -- "$2")
    fi
}
complete -F _thera thera
