"""From the command line, through Hydra, to jobs. Nothing else imports Hydra."""

from plc.experiments.config.build import build_jobs, build_methods
from plc.experiments.config.compose import compose
from plc.experiments.config.restore import restore

__all__ = ["build_jobs", "build_methods", "compose", "restore"]
