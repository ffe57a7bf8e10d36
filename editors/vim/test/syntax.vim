" Checks the file type, the highlighting and the indentation. Run it as `vim --clean -es -S`, or with `nvim`.
scriptencoding utf-8
let &runtimepath .= ',' . expand('<sfile>:p:h:h')
filetype off
filetype plugin indent on
syntax on
execute 'edit' tempname() . '.flow'
call assert_equal('diorama', &filetype)

" The groups along a line, each once for a stretch.
function! s:Groups(text) abort
  call setline(1, a:text)
  let l:groups = map(range(1, len(a:text)), {_, column -> synIDattr(synID(1, column, 1), 'name')[7:]})
  return join(filter(uniq(l:groups), {_, group -> group !=# '' && group !=# 'Closer'}))
endfunction

call assert_equal('Kind Field Number Unit Comment', s:Groups('belt größe { speed: 0.5 m/s } // fast'))
call assert_equal('Keyword Operator Function Number Unit Keyword Unit', s:Groups('let a = min(5 min, t) as h'))
call assert_equal('Arrow Field Constant Keyword', s:Groups('a -> b { on: load is Rush }'))
call assert_equal('Number Operator Number Operator', s:Groups('6 / h[0] * s'))

let s:indented = ['for i in 0..2 { // {', '  a', '    -> b {', '      when: 1 +', '        2', '    }', '  c -> d', '}']
call setline(1, s:indented[:0] + map(s:indented[1:], {_, text -> ' ' . trim(text)}))
silent normal! gg=G
call assert_equal(s:indented, getline(1, '$'))

call writefile(v:errors, '/dev/stderr', 'a')
execute empty(v:errors) ? 'qall!' : 'cquit!'
