if exists('b:did_indent')
  finish
endif
let b:did_indent = 1

setlocal indentexpr=DioramaIndent(v:lnum) indentkeys=0},0],0),0=->,o,O,!^F
let b:undo_indent = 'setlocal indentexpr< indentkeys<'

" A line without its texts and its comment.
function! s:Code(number) abort
  return substitute(getline(a:number), '"\%(\\.\|[^"]\)*"\|//.*', '\=submatch(0)[0] ==# "/" ? "" : "x"', 'g')
endfunction

" Whether a line belongs to the one before it.
function! s:GoesOn(number) abort
  return s:Code(a:number) =~# '^\s*->' || s:Code(prevnonblank(a:number - 1)) =~# '\%([-+*/=<>]\|\<and\|\<or\)\s*$'
endfunction

" For a line that starts with a closing bracket, the line that opened it.
function! s:Head(number) abort
  let l:head = a:number
  if s:Code(a:number) =~# '^\s*[])}]'
    let l:head = prevnonblank(l:head - 1)
    while indent(l:head) > indent(a:number)
      let l:head = prevnonblank(l:head - 1)
    endwhile
  endif
  return l:head
endfunction

function! DioramaIndent(number) abort
  let l:above = prevnonblank(a:number - 1)
  let l:opens = s:Code(l:above) =~# '[{([]\s*$'
  let l:closes = s:Code(a:number) =~# '^\s*[])}]'
  let l:steps = l:opens - l:closes + s:GoesOn(a:number) - (!l:opens && s:GoesOn(s:Head(l:above)))
  return max([0, max([0, indent(l:above)]) + l:steps * shiftwidth()])
endfunction
