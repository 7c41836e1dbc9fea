"""A small product with a map. Its README promises a flag that its code lacks."""

SHOP = {
    "README.md": "# Shop\n\nRun `shop --export` to get your orders.\n",
    "docs/guide.md": "# Guide\n",
    "src/cli.py": 'import argparse\n\nargparse.ArgumentParser().add_argument("--list")\n',
    "src/store.py": "ORDERS = []\n",
    "map.yaml": """
        project: shop
        job: Sell things without a till
        stages:
          - {id: discover, label: Discover}
          - {id: understand, label: Understand}
          - {id: adopt, label: Adopt}
          - {id: retain, label: Retain}
        nodes:
          - id: readme
            stage: understand
            statement: The README promises an export of orders
            reality:
              why: Owners need their data for the tax return
              fix: [Write the flag, Drop the promise]
              checks:
                - {claim: It is promised, kind: signal_present, path: README.md, signal: --export}
                - {claim: It is written, kind: signal_present, dir: src, signal: --export}
          - {id: docs, stage: understand, statement: 注文の書き出しを説明する, paths: docs/**}
          - id: cli
            stage: adopt
            statement: One command lists orders
            status: suspect
            paths: src/cli.py
            reality: {kind: regex_present, path: src/cli.py, pattern: add_argument}
          - id: site
            stage: discover
            status: suspect
            reality: {kind: external, expected: It says what the README says, check: Open it}
          - {id: sync, stage: retain, status: paused, review_by: 2020-01-01}
          - {id: mobile, stage: retain, status: paused}
          - {id: store, layer: implementation, statement: src/store.py keeps them}
        edges:
          - {from: cli, to: readme, type: realizes}
          - {from: readme, to: site, type: must-stay-consistent-with}
          - {from: readme, to: docs, type: should-align-with}
          - {from: store, to: cli, type: supports}
    """,
}
