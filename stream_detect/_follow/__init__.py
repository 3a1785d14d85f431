"""Following logs through their rotations. Nothing here is async.

    watcher -> changes -> follower -> listing -> evidence -> reconcile
                             |
                          reading -> decoding -> feed -> storage

A log is a name, such as `app.log`. A known file is one file that has had that name, wherever it is
now; both are in `logs`. The `watcher` says that something has changed. The `follower` then takes a
`listing` of what is on disk, and from that `evidence`, `reconcile` decides where each known file
has gone, which files are new, and where lines may be missing. The known files are read in turn and
decoded. The `feed` hands out their lines and keeps account of those that the consumer has finished
with, and that is what is stored.
"""
