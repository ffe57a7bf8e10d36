-- Neovim 0.11 and later: vim.lsp.enable("diorama")
---@type vim.lsp.Config
return {
  cmd = { "diorama", "lsp" },
  filetypes = { "diorama" },
  -- One server sees all the open files, so there is no root to look for.
  reuse_client = function(client, config)
    return client.name == config.name
  end,
}
