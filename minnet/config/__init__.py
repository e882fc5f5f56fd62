"""The validated config: `schema` lists the settings, and `loading` reads them from YAML."""

from minnet.config.loading import dump_yaml, load_config, parse_config, with_settings
from minnet.config.schema import Config

__all__ = ["Config", "dump_yaml", "load_config", "parse_config", "with_settings"]
