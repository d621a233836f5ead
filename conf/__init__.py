"""The Hydra configuration: `config.yaml`, and a folder of choices for each group."""

from pathlib import Path

GROUPS = ("study", "datasets", "methods", "protocol", "parallel")


def options(group: str) -> list[str]:
    return sorted(file.stem for file in Path(__file__).parent.glob(f"{group}/*.yaml"))
