from aftercall.cli import main

main()
