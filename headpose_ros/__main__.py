"""`headpose`, and `python -m headpose_ros`."""

import sys


def main() -> None:
    try:
        from headpose_ros.cli.main import main as commands

        commands(prog_name="headpose")
    except ModuleNotFoundError as error:
        sys.exit(
            f"Error: The library {error.name} is missing. On a robot, run headpose_ros's "
            "scripts/install_robot.sh; elsewhere, `pip install .` in its checkout."
        )


if __name__ == "__main__":
    main()
