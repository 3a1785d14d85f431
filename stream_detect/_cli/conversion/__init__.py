"""Rewriting files as UTF-8, for `convert` and for `cat FILE -o FILE`.

`tasks` makes a task of each file, and carries it out. `verdicts` says whether a file may be
rewritten, with the help of `neighbours` and `safeguards`. `replacing` rewrites it.
"""
