" vint: -ProhibitAutocmdWithNoGroup
autocmd BufRead,BufNewFile *.flow,*.scene setlocal filetype=diorama
