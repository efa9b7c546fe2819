from somagent.cli.main import main

main()
