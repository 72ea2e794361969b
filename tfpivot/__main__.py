from tfpivot.cli import main

main()
