-- Neovim as a client of the language server. Run it as `nvim --clean -l`, with `diorama` on PATH.
local here = vim.fs.dirname(vim.fs.abspath(arg[0]))
vim.opt.runtimepath:append(vim.fs.dirname(here))
vim.cmd("runtime! ftdetect/diorama.vim")
vim.lsp.enable("diorama")

local function expect(actual, expected)
  assert(vim.deep_equal(actual, expected), vim.inspect(actual) .. " is not " .. vim.inspect(expected))
end

local function wait_until(what, condition)
  assert(vim.wait(20000, condition, 10), "gave up waiting for " .. what)
end

local function line(number)
  return vim.fn.getline(number)
end

local function ask(method, number, before)
  vim.api.nvim_win_set_cursor(0, { number, line(number):find(before, 1, true) - 1 })
  local params = vim.lsp.util.make_position_params(0, "utf-16")
  return select(2, next(vim.lsp.buf_request_sync(0, "textDocument/" .. method, params, 20000))).result
end

local path = vim.fn.tempname() .. " größe.flow"
vim.fn.writefile({
  'let note = "📦"; let größe = 4 m * 3',
  "belt infeed { length: größe, sped: 0.5 m/s }",
  "source orders { limit: 5 }",
  "sink out",
  "orders -> infeed -> out",
}, path)
vim.cmd.edit(vim.fn.fnameescape(path))

wait_until("a diagnostic", function()
  return #vim.diagnostic.get(0) > 0
end)
local mistake = vim.diagnostic.get(0)[1]
expect(line(mistake.lnum + 1):sub(mistake.col + 1, mistake.end_col), "sped")
expect(ask("completion", 2, "ped")[1].label, "speed")
expect(ask("hover", 2, "größe").contents.value:match("`(%d+ m)`, a length"), "12 m")

vim.api.nvim_win_set_cursor(0, { 2, mistake.col })
vim.lsp.buf.code_action({ apply = true })
wait_until("the quick fix", function()
  return #vim.diagnostic.get(0) == 0
end)

vim.api.nvim_win_set_cursor(0, { 2, 23 })
vim.lsp.buf.rename("run_length")
wait_until("the rename", function()
  return line(2) == "belt infeed { length: run_length, speed: 0.5 m/s }"
end)
expect(line(1), 'let note = "📦"; let run_length = 4 m * 3')

vim.lsp.buf.format({ timeout_ms = 20000 })
expect({ line(1), line(5) }, { 'let note = "📦"', "sink   out" })
wait_until("semantic tokens", function()
  local token = (vim.lsp.semantic_tokens.get_at_pos(0, 1, 19) or {})[1]
  return token ~= nil and token.type == "unit"
end)
print("Neovim agrees")
