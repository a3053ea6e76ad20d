"""The function set and the genetic programming of Chadalawada and Babovic (2019)."""
