from dtexp.cli.main import main

raise SystemExit(main())
