"""`python -m flatleader` runs the command line."""

from flatleader.cli import main

main()
