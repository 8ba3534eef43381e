"""`python -m headpose_ros`, the same as `headpose`."""

from headpose_ros.cli.main import main

if __name__ == "__main__":
    main(prog_name="headpose")
