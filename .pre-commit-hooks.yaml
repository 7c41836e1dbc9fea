- id: anchorwatch
  name: anchorwatch
  description: Stop a commit that adds drift from a recorded decision.
  entry: anchorwatch check --staged
  language: python
  pass_filenames: false
  always_run: true
