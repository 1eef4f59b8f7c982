"""``python -m psiz`` is the ``psiz`` command."""

from psiz.cli import main

if __name__ == "__main__":
    main()
