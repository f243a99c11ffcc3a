from nextstop.cli import main

main()
