import os
import sys

if __name__ == "__main__":
    # `python -m` puts the working directory on the path, where its files would pass for installed packages.
    if sys.path[0] == os.getcwd():
        del sys.path[0]

    from shapelint.cli import main

    sys.exit(main())
