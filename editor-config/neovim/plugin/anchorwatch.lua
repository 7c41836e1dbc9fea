if vim.fn.has('nvim-0.11.2') == 0 then
  vim.notify('Anchorwatch needs Neovim 0.11.2 or later.', vim.log.levels.WARN)
  return
end

vim.lsp.enable('anchorwatch')

vim.api.nvim_create_user_command('Anchorwatch', function(call)
  require('anchorwatch.commands').run(call.args)
end, {
  nargs = '*',
  desc = 'Decisions, caveats and history',
  complete = function(start)
    return vim.tbl_filter(function(name)
      return vim.startswith(name, start)
    end, require('anchorwatch.commands').names)
  end,
})
