-- Talking to the language server, and keeping it alive.
local M = {}

local MAX_RESTARTS = 4
local CRASH_MEMORY_MS = 3 * 60 * 1000
local recent_crashes = 0

function M.complain(message)
  vim.notify('Anchorwatch: ' .. message, vim.log.levels.ERROR)
end

--- The client of the current buffer; or nil, after saying why there is none.
function M.client()
  local client = vim.lsp.get_clients({ name = 'anchorwatch', bufnr = 0 })[1]
  if client then
    return client
  end
  local program = vim.lsp.config.anchorwatch.cmd[1]
  if vim.fn.executable(program) == 1 then
    M.complain('the server is not attached to this buffer. See :checkhealth vim.lsp.')
  else
    M.complain(program .. ' was not found. Run "uv tool install ." in a checkout of Anchorwatch.')
  end
end

--- Run one of the server's commands. `on_answer` is optional, and is not called after an error.
function M.execute(client, command, argument, on_answer)
  local request = { command = 'anchorwatch.' .. command, arguments = { argument } }
  local is_sent = client:request('workspace/executeCommand', request, function(failure, answer)
    if failure then
      M.complain(failure.message)
    elseif on_answer then
      on_answer(answer)
    end
  end)
  if not is_sent then
    M.complain('the server has stopped, so nothing was changed.')
  end
end

function M.restart_after_crash(code, signal)
  -- SIGTERM is how Neovim itself stops a server that is slow to leave.
  if code == 0 and (signal == 0 or signal == vim.uv.constants.SIGTERM) then
    return
  end
  -- Deferred, so that Neovim has let go of the dead client first.
  vim.defer_fn(function()
    if vim.v.exiting ~= vim.NIL or not vim.lsp.is_enabled('anchorwatch') then
      return
    elseif recent_crashes >= MAX_RESTARTS then
      return M.complain('the server keeps crashing. Run "anchorwatch doctor".')
    end
    recent_crashes = recent_crashes + 1
    vim.defer_fn(function()
      recent_crashes = recent_crashes - 1
    end, CRASH_MEMORY_MS)
    vim.lsp.enable('anchorwatch')
  end, 500)
end

return M
