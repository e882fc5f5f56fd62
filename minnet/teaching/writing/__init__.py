"""Documents of sentences, formulas and tables, in five formats."""
