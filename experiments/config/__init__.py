"""From the command line, through Hydra, to studies. Nothing else imports Hydra."""

from plc.experiments.config.build import Builder, build_method
from plc.experiments.config.compose import compose

__all__ = ["Builder", "build_method", "compose"]
