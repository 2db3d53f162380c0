"""Downloads the model for search by meaning, and follows the daemon as it indexes."""

import sys
import time
from typing import Any

import click

from forestay.base import embedding_model
from forestay.base.errors import ForestayError
from forestay.base.home import Home
from forestay.base.text import one_line, shorten
from forestay.cli.common import call

_POLL_SECONDS = 0.3
_STALLED_SECONDS = 60


def download(home: Home, model: str) -> None:
    """Fetch a model from the Hugging Face hub. The hub's client draws the progress bar."""
    if not embedding_model.has_extra():
        raise ForestayError("no_extra", f"Cannot download a model: {embedding_model.NO_EXTRA}.")
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    folder = embedding_model.folder_of(home, model)
    click.echo(f"Downloading {model} to {folder}", err=True)
    try:
        hf_hub_download(model, embedding_model.TOKENIZER, local_dir=folder)
        for name in embedding_model.WEIGHTS:
            try:
                hf_hub_download(model, name, local_dir=folder)
                return
            except RemoteEntryNotFoundError:
                continue
        cause = "It has no ONNX weights"
    except Exception as error:  # noqa: BLE001 - the hub's and its HTTP client's share no base class
        cause = shorten(one_line(str(error)), 300).rstrip(".")
    raise ForestayError(
        "download_failed",
        f"Cannot download {model}. {cause}. `semantic_model` can also name a folder that holds it.",
    )


def wait_until_indexed() -> dict[str, Any]:
    """Show the daemon's progress until nothing is left to index, and return its last status."""
    status = call("semantic_status")
    if not (left := status["unindexed"]):
        return status
    label, moved_at = "Indexing by meaning (Ctrl-C stops waiting)", time.monotonic()
    with click.progressbar(length=left, label=label, file=sys.stderr, show_pos=True) as bar:
        while left and time.monotonic() - moved_at < _STALLED_SECONDS:
            time.sleep(_POLL_SECONDS)
            status = call("semantic_status")
            if (done := left - status["unindexed"]) > 0:
                bar.update(done)
                moved_at = time.monotonic()
            left = status["unindexed"]
    return status
