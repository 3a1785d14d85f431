"""Rewriting files as UTF-8, for `convert` and for `cat FILE -o FILE`.

`trees` makes a task of each file, and `tasks` carries one out. `verdicts` says whether a file may
be rewritten, with the help of `orders`, `neighbours` and `safeguards`. `replacing` rewrites it.
"""
