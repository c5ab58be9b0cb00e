function __thera_complete
    for line in (command thera --complete (commandline -cp | string collect) 2>/dev/null)
        if test "$line" = :files
            # A command that does not exist gets fish's own completion of files.
            complete --do-complete "__thera_files "(commandline -ct)
        else
            printf '%s\n' $line
        end
    end
end
complete --command thera --no-files --keep-order --arguments '(__thera_complete)'
