"""Finds the files of the model that search by meaning uses."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from forestay.base.home import Home

TOKENIZER = "tokenizer.json"
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
"""Where a model may keep its weights, in order of preference."""

NO_EXTRA = "the extra `semantic` is not installed. Install Forestay as `forestay[semantic]`"
_EXTRA_MODULES = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")


class ModelFiles(NamedTuple):
    weights: Path
    tokenizer: Path


def has_extra() -> bool:
    return all(map(find_spec, _EXTRA_MODULES))


def is_on_hub(model: str) -> bool:
    return not os.path.isabs(model)


def folder_of(home: Home, model: str) -> Path:
    """Give the folder that the setting names, or the one that a hub's model is downloaded to."""
    return home.state / "models" / model.replace("/", "--") if is_on_hub(model) else Path(model)


def files_in(folder: Path) -> ModelFiles | None:
    weights = next(filter(os.path.isfile, (folder / name for name in WEIGHTS)), None)
    has_both = weights and os.path.isfile(folder / TOKENIZER)
    return ModelFiles(weights, folder / TOKENIZER) if weights and has_both else None
