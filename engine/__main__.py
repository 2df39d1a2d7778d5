from pixhound.cli import main

main()
