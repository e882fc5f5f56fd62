"""The command line: arguments and printing. A command imports what it needs when it runs."""

import click

import minnet
from minnet.cli import experiments, models, setup, teaching, training
from minnet.cli.terminal import Program


@click.group(cls=Program, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(minnet.__version__, prog_name="minnet")
def main() -> None:
    """Train small neural networks, on tables or to learn how backprop works.

    Try `minnet train iris`, or `minnet train customers.csv --target Churn`.
    """


for module in (training, models, experiments, teaching, setup):
    for command in module.COMMANDS:
        main.add_command(command)
