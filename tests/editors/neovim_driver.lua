-- Helpers for the scripts in test_neovim.py. A failed assertion makes `nvim -l` exit with 1.

function Eventually(look)
  assert(vim.wait(90000, look, 20), debug.traceback('Gave up waiting: ' .. vim.inspect(Messages)))
end

function Client()
  return vim.lsp.get_clients({ name = 'anchorwatch', bufnr = 0 })[1]
end

--- Wait until the buffer's errors and warnings are on exactly these lines.
function Flagged(lines)
  Eventually(function()
    local found = vim.diagnostic.get(0, { severity = { min = vim.diagnostic.severity.WARN } })
    local actual = vim.tbl_map(function(diagnostic)
      return diagnostic.lnum + 1
    end, found)
    table.sort(actual)
    return vim.deep_equal(actual, lines)
  end)
end

function Floating()
  local window
  Eventually(function()
    window = vim.b.lsp_floating_preview
    return window ~= nil and vim.api.nvim_win_is_valid(window)
  end)
  local lines = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, false)
  vim.api.nvim_win_close(window, true)
  return table.concat(lines, '\n')
end

--- What the user will type or choose, in order. `false` is Escape.
Answers, Prompts, Messages = {}, {}, {}

function Answered()
  Eventually(function()
    return #Answers == 0
  end)
end

function Act(line, column, answers)
  Answers = answers
  vim.api.nvim_win_set_cursor(0, { line, column })
  vim.lsp.buf.code_action()
  Answered()
end

vim.notify = function(message)
  table.insert(Messages, message)
end

vim.ui.input = function(options, on_answer)
  table.insert(Prompts, options.prompt)
  on_answer(table.remove(Answers, 1) or nil)
end

vim.ui.select = function(items, options, on_choice)
  local labels = vim.tbl_map(options.format_item, items)
  for index, label in ipairs(labels) do
    if Answers[1] and label:find(Answers[1]) then
      table.remove(Answers, 1)
      return on_choice(items[index], index)
    end
  end
  table.insert(Messages, labels)
  on_choice(nil)
end
