"""Runs the program that came with this package."""
import os
import sys

from ._library import PREFIX


def main() -> None:
    os.execv(PREFIX / "bin" / "marsim", ["marsim", *sys.argv[1:]])


if __name__ == "__main__":
    main()
