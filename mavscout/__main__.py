from mavscout.cli import main

main()
