from tok.cli import main

main()
