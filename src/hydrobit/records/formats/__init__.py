"""Files and data sets as tables of named columns."""
