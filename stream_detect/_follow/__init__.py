"""Following logs through their rotations. Nothing here is async.

    watcher -> follower -> listing -> reconcile
                  |
               reading -> feed -> lines -> ledger -> position, state

A log is a name, such as `app.log`. A known file is one file that has had that name, wherever it is
now. The `watcher` says that something has changed. The `follower` then takes a `listing` of what is
on disk, and `reconcile` decides where each known file has gone, which files are new, and where
lines may be missing. The `feed` reads the known files in turn and decodes them. The `ledger` keeps
account of the lines that the consumer has finished with, and that is what is saved.
"""
