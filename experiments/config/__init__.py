"""From the command line, through Hydra, to jobs. Nothing else imports Hydra."""

from plc.experiments.config.build import build_jobs, build_methods
from plc.experiments.config.compose import compose

__all__ = ["build_jobs", "build_methods", "compose"]
