"""minnet: a small, fast neural-net trainer with hand-written backprop."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from minnet.errors import DivergenceError, InputError, MinnetWarning
from minnet.nn.activators import (
    ELU,
    GELU,
    Activator,
    Identity,
    LeakyReLU,
    ReLU,
    Sigmoid,
    SiLU,
    Softmax,
    Tanh,
)
from minnet.nn.layers import Dense, Dropout, Layer, Scale
from minnet.nn.losses import CrossEntropy, Loss, SquaredError
from minnet.nn.network import Network
from minnet.nn.optimizers import SGD, Adam, AdamW, Optimizer, RMSProp
from minnet.nn.schedules import Constant, Schedule, StepDecay, WarmupCosine
from minnet.training.history import History
from minnet.training.state import TrainingState
from minnet.training.train import train

if TYPE_CHECKING:
    from minnet.config import Config, load_config
    from minnet.diagnosis import diagnose
    from minnet.estimator import MinnetClassifier
    from minnet.experiments.comparison import compare_runs
    from minnet.experiments.studies import cross_validate, run_sweep
    from minnet.model import Model
    from minnet.storage import load
    from minnet.teaching.activators import compare_sigmoid_softmax, plot_activator, plot_activators
    from minnet.teaching.demos import demo
    from minnet.teaching.exercise import exercise
    from minnet.teaching.explain import explain
    from minnet.teaching.gradcheck import gradcheck

__version__ = "0.1.0"

# These stand on libraries that are slow to import, so each loads on first use.
_LAZY = {
    "Config": "config",
    "load_config": "config",
    "MinnetClassifier": "estimator",
    "Model": "model",
    "load": "storage",
    "cross_validate": "experiments.studies",
    "run_sweep": "experiments.studies",
    "compare_runs": "experiments.comparison",
    "diagnose": "diagnosis",
    "explain": "teaching.explain",
    "exercise": "teaching.exercise",
    "gradcheck": "teaching.gradcheck",
    "demo": "teaching.demos",
    "plot_activator": "teaching.activators",
    "plot_activators": "teaching.activators",
    "compare_sigmoid_softmax": "teaching.activators",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'minnet' has no attribute '{name}'")
    return getattr(import_module(f"minnet.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_LAZY]
