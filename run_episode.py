"""The same as `mavscout run`: python run_episode.py --query "bed"."""

import sys

from mavscout.cli import main

if __name__ == "__main__":
    main(["run", *sys.argv[1:]])
