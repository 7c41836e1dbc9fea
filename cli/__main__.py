from anchorwatch.cli.main import main

main()
