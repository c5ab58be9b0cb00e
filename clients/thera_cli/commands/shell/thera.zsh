_thera() {
    local value about files= result=1
    local -a found
    command thera --complete "${words[1,CURRENT-1]} $PREFIX" 2>/dev/null |
        while IFS=$'\t' read -r value about; do
            if [[ $value == :files ]]; then files=1; else found+=("$value${about:+:$about}"); fi
        done
    _describe -V thera found && result=0
    if [[ -n $files ]]; then
        compset -P '--*='
        _files && result=0
    fi
    return result
}
compdef _thera thera
