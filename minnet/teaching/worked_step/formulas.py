"""How the formulas of `minnet.nn` are written down. Nothing here is evaluated."""

from minnet.nn.activators import ELU, GELU, Identity, LeakyReLU, ReLU, Sigmoid, SiLU, Tanh
from minnet.nn.losses import AbsoluteError, BinaryCrossEntropy, CrossEntropy, Huber, SquaredError
from minnet.nn.optimizers import SGD, Adam, AdamW, RMSProp

VALUES: dict[type, str] = {
    Sigmoid: "1/(1 + exp(−{z}))",
    Tanh: "tanh({z})",
    ReLU: "max({z}, 0)",
    Identity: "{z}",
    LeakyReLU: "max({z}, 0) + {alpha}·min({z}, 0)",
    ELU: "max({z}, 0) + {alpha}·(exp(min({z}, 0)) − 1)",
    GELU: "{z}·(1 + tanh(0.7978845608·({z} + 0.044715·{z}·{z}²)))/2",
    SiLU: "{z}/(1 + exp(−{z}))",
}
SLOPES: dict[type, str] = {
    Sigmoid: "{a}·(1 − {a})",
    Tanh: "(1 − {a}²)",
    ReLU: "step({z})",
    Identity: "1",
    LeakyReLU: "({alpha} + (1 − {alpha})·step({z}))",
    ELU: "(step({z}) + (1 − step({z}))·({a} + {alpha}))",
}
LOSSES: dict[type, str] = {
    SquaredError: "({a} − {y})²/2",
    AbsoluteError: "abs({a} − {y})",
    Huber: "({a} − {y})²/2 − max(abs({a} − {y}) − {threshold}, 0)²/2",
    CrossEntropy: "−{y}·ln({a})",
    BinaryCrossEntropy: "−{y}·ln({a}) − (1 − {y})·ln(1 − {a})",
}
LOSS_SLOPES: dict[type, str] = {
    SquaredError: "{a} − {y}",
    AbsoluteError: "sign({a} − {y})",
    Huber: "min(max({a} − {y}, −{threshold}), {threshold})",
}
_ADAM = (
    "{g}/(sqrt({g}²) + {epsilon})",
    "Adam keeps running means of the gradient g and of g². On a first step these are g and g² "
    "themselves, so each weight moves by about the learning rate, however small its gradient.",
)
# The direction on a first step, when the optimizer's memory is still zero, and a remark on it.
DIRECTIONS: dict[type, tuple[str, str]] = {
    SGD: ("{g}", "Each weight moves against its gradient."),
    RMSProp: ("{g}/(sqrt((1 − {beta2})·{g}²) + {epsilon})", "RMSProp scales the gradient g."),
    Adam: _ADAM,
    AdamW: _ADAM,
}
NESTEROV = "(1 + {momentum})·{g}", "Nesterov's momentum looks one step ahead along the gradient g."
LETTERS = {"alpha": "α", "beta2": "β", "epsilon": "ε", "momentum": "μ", "threshold": "t"}
