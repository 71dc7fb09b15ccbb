from attrstudio.cli.main import main

main()
