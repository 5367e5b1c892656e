if vim.g.loaded_aforesaid then
  return
end
vim.g.loaded_aforesaid = true

if vim.fn.has('nvim-0.10') == 0 then
  vim.notify('aforesaid needs Neovim 0.10 or later.', vim.log.levels.WARN)
  return
end

-- Nothing else is loaded, and no process is started, until the first use.
vim.api.nvim_create_user_command('Aforesaid', function(call)
  require('aforesaid.command').run(call)
end, {
  desc = 'Search what you and your agents said',
  nargs = '*',
  range = true,
  bang = true,
  complete = function(lead, line)
    return require('aforesaid.command').complete(lead, line)
  end,
})

vim.api.nvim_create_autocmd('BufReadCmd', {
  group = vim.api.nvim_create_augroup('aforesaid', {}),
  pattern = 'aforesaid://*',
  callback = function(event)
    require(event.match == 'aforesaid://hits' and 'aforesaid.list' or 'aforesaid.page').read(event.buf)
  end,
})
