# yaml-language-server: $schema=mapping/map.schema.json
version: 1
project: anchorwatch
job: Record a decision once, and have it hold in the editor, for agents and in CI

stages:
  - {id: discover, label: Discover}
  - {id: understand, label: Understand}
  - {id: try, label: Try}
  - {id: adopt, label: Adopt}
  - {id: retain, label: Retain}
  - {id: expand, label: Expand}

nodes:
  - id: package
    stage: discover
    statement: One Python package gives the anchorwatch command
    paths: [/pyproject.toml, /constraints.txt]
    reality: {kind: signal_present, path: pyproject.toml, signal: "anchorwatch.cli.main:main"}

  - id: readme
    stage: understand
    statement: The first screen gets a new user running
    paths: [/README.md]

  - id: manual
    stage: understand
    statement: Each topic has one page
    paths: [docs/**, "!docs/map.md"]

  - id: map-manual
    stage: understand
    statement: The map's page and its schema describe what the loader reads
    paths: [docs/map.md, mapping/map.schema.json]
    reality:
      fix: [Write the option, Take it out of docs/map.md]
      checks:
        - {kind: section_contains, path: docs/map.md, section: In CI, signal: --since}
        - {claim: map takes --since, kind: signal_present, path: cli/commands/map.py, signal: --since}
        - {claim: map takes --mermaid, kind: signal_present, dir: cli, signal: --mermaid}

  - id: demo
    stage: try
    statement: One command shows a decision being caught
    paths: [cli/commands/demo.py, cli/demo*]
    reality: {kind: regex_present, path: Makefile, pattern: "^demo:"}

  - id: agents
    stage: adopt
    statement: Agents are checked before they act, and can ask over MCP
    paths: [/agents/**, editor-config/claude-code/**]
    anchor: hook-stays-light
    reality:
      checks:
        - {claim: The hook skips click, kind: signal_present, path: cli/main.py, signal: run_hook}
        - {claim: Agents can read the map, kind: signal_present, dir: agents/mcp, signal: where_am_i}

  - id: editors
    stage: adopt
    statement: Findings, caveats and history appear as you type
    paths: [/lsp/**, editor-config/**, "!editor-config/claude-code/**"]
    anchor: lsp-stays-in-lsp
    reality: {kind: file_present, path: cli/commands/lsp.py}

  - id: commands
    stage: retain
    statement: People ask the same questions in a terminal
    paths: [/cli/**, "!cli/report/**", "!cli/commands/demo.py", "!cli/demo*"]

  - id: report
    stage: retain
    statement: One offline page shows every project
    paths: [cli/report/**]
    anchor: report-writes-no-html
    reality:
      checks:
        - {claim: It loads nothing, kind: regex_absent, dir: cli/report, pattern: "https?://"}
        - {claim: It escapes, kind: signal_present, dir: cli/report, signal: autoescape=True}

  - id: ci
    stage: expand
    statement: A team's shared anchors and map are checked on every change, as ours are
    paths: [.ci/**, /Makefile, /make/**]
    reality:
      checks:
        - {kind: signal_present, dir: .ci, signal: anchorwatch check}
        - {kind: signal_present, dir: .ci, signal: anchorwatch map reconcile}

  - id: source
    layer: implementation
    statement: Reads checkouts, globs, terms and syntax trees, with no store
    paths: [/source/**]
    reality: {kind: signal_absent, dir: source, signal: [apsw, peewee]}

  - id: store
    layer: implementation
    statement: One SQLite file, with numbered migrations and credentials redacted
    paths: [memory/store/**]
    anchor: store-through-apsw
    reality: {kind: signal_present, dir: memory/store, signal: import apsw}

  - id: memory
    layer: implementation
    statement: Memories, recall, caveats and the history of each symbol, with no telemetry
    paths: [/memory/**, "!memory/store/**"]
    reality: {kind: signal_present, dir: memory, signal: ORT_DISABLE_TELEMETRY}

  - id: checker
    layer: implementation
    statement: One checker gives the verdict that every door shows
    paths: [/drift/**]

  - id: map-format
    layer: implementation
    statement: The keys and choices that map.yaml may hold
    paths: [mapping/model.py, mapping/mapfile/**]

  - id: map-engine
    layer: implementation
    statement: Reconciles the map with the checker's matching, and with regexes in linear time
    paths: [/mapping/**, "!mapping/model.py", "!mapping/mapfile/**", "!mapping/map.schema.json"]
    reality:
      checks:
        - {kind: signal_present, dir: mapping/reality, signal: anchorwatch.source.terms}
        - {kind: signal_present, dir: mapping/reality, signal: re2.compile}

edges:
  - {from: map-format, to: map-manual, type: must-stay-consistent-with}
  - {from: package, to: readme, type: should-align-with}
  - {from: demo, to: readme, type: should-align-with}
  - {from: readme, to: manual, type: mentions}
  - {from: commands, to: manual, type: should-align-with}
  - {from: agents, to: manual, type: should-align-with}
  - {from: editors, to: manual, type: should-align-with}
  - {from: source, to: checker, type: supports}
  - {from: source, to: map-engine, type: supports}
  - {from: store, to: memory, type: supports}
  - {from: store, to: checker, type: supports}
  - {from: memory, to: agents, type: supports}
  - {from: checker, to: agents, type: supports}
  - {from: checker, to: editors, type: supports}
  - {from: checker, to: commands, type: supports}
  - {from: checker, to: ci, type: supports}
  - {from: map-format, to: map-engine, type: supports}
  - {from: map-engine, to: report, type: supports}
