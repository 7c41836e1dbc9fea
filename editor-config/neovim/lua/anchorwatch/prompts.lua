-- Questions to the user. Cancelling one ends the action, with nothing recorded.
local M = {}

function M.ask(prompt, default, on_answer)
  vim.ui.input({ prompt = prompt .. ' ', default = default }, function(answer)
    if answer then
      on_answer(vim.trim(answer))
    end
  end)
end

function M.choose(prompt, items, label, on_choice)
  vim.ui.select(items, { prompt = prompt, format_item = label }, function(item)
    if item then
      on_choice(item)
    end
  end)
end

return M
