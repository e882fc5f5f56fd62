"""Turn Fashion-MNIST (Xiao, Rasul and Vollgraf, MIT licence) into the files that its config reads.

apt-get install dataset-fashion-mnist
python scripts/make_fashion_mnist.py [FOLDER OF IDX FILES] [OUTPUT FOLDER]
"""

import gzip
import sys
from pathlib import Path

import numpy as np

SOURCE = Path("/usr/share/datasets/fashion-mnist")
CLASSES = [
    "T-shirt/top",
    "Trouser",
    "Pullover",
    "Dress",
    "Coat",
    "Sandal",
    "Shirt",
    "Sneaker",
    "Bag",
    "Ankle boot",
]


def convert(source=SOURCE, out=Path(__file__).parent.parent / "data"):
    def read(name, header):
        return np.frombuffer(gzip.decompress((source / name).read_bytes()), np.uint8, offset=header)

    out.mkdir(exist_ok=True)
    for prefix, part in (("train", "train"), ("t10k", "test")):
        x = read(f"{prefix}-images-idx3-ubyte.gz", 16).reshape(-1, 28 * 28)
        y = np.array(CLASSES)[read(f"{prefix}-labels-idx1-ubyte.gz", 8)]
        np.savez(out / f"fashion_mnist_{part}.npz", x=x, y=y)


if __name__ == "__main__":
    convert(*map(Path, sys.argv[1:]))
