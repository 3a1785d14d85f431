import sys

from stream_detect._cli import main

sys.exit(main())
