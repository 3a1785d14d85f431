"""Following logs through their rotations. Nothing here is async.

    patterns -> scan -> follower -> chunks -> reader -> lines
                  ^                              |
               watcher                    position, state

A log is a name, and a track is one file that has had that name. The `watcher` says when something
has changed. A `scan` then works out where each track is now, by its `fingerprint`, and which files
are new. The `follower` reads the tracks in turn, and the `reader` turns their bytes into lines.
"""
