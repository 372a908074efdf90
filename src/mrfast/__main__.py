import sys

from mrfast.cli import main

sys.exit(main())
