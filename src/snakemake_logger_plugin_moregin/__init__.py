"""The Snakemake logger of `moregin run`, which prints a few lines in place of many."""

import logging
import sys

from snakemake_interface_logger_plugins.base import LogHandlerBase

# Whoever gives one of these options of Snakemake's gets its own output.
OUTPUT_OPTIONS = ("dryrun", "verbose", "quiet", "printshellcmds", "debug_dag", "show_failed_logs")


class LogHandler(LogHandlerBase):
    """Prints what `BriefConsole` lets through, in Snakemake's own format."""

    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        from moregin.pipeline.console import BriefConsole  # Snakemake imports even unused plugins.

        wants_all = any(getattr(self.common_settings, option) for option in OUTPUT_OPTIONS)
        self._console = None if wants_all else BriefConsole()

    def emit(self, record: logging.LogRecord) -> None:
        if (not self._console or self._console.filter(record)) and (text := self.format(record)):
            print(text, file=sys.stdout if self.common_settings.stdout else sys.stderr, flush=True)
