"""Turns text into vectors with an ONNX model. Only search by meaning imports this."""

import re
from collections.abc import Iterator
from hashlib import file_digest
from itertools import islice

import numpy
import onnxruntime
from tokenizers import Tokenizer, Truncation

from forestay.base.embedding_model import ModelFiles

_PASSAGE_CHARS = 600
_MOST_PASSAGES = 24
_MOST_TOKENS = 256
_UP_TO_A_BREAK = re.compile(r".{200,}(?:\n|[.!?] )|.{200,} ", re.S)


class Embedder:
    def __init__(self, files: ModelFiles) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # One core at most, and no pool of memory that stays at its peak.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        self._session = onnxruntime.InferenceSession(
            str(files.weights), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [each.name for each in self._session.get_inputs()]
        tokenizer = Tokenizer.from_file(str(files.tokenizer))
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        with files.weights.open("rb") as weights:
            self.fingerprint = file_digest(weights, "sha256").hexdigest()
        self.embed("A model that cannot run should fail now.")

    def embed(self, text: str) -> numpy.ndarray:
        """Give the mean of the tokens' vectors, at length 1."""
        ids = numpy.array([list(self._tokenizer.encode(text).ids)], dtype=numpy.int64)
        given = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        (tokens,), *_ = self._session.run(None, {name: given[name] for name in self._inputs})
        mean = numpy.atleast_2d(tokens).mean(axis=0)
        return mean / numpy.linalg.norm(mean)


def passages(text: str) -> list[tuple[int, str]]:
    """Split the start of a text at lines or sentences. Gives each passage with its offset."""
    return list(islice((each for each in _pieces(text) if each[1].strip()), _MOST_PASSAGES))


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    start = 0
    while piece := text[start : start + _PASSAGE_CHARS]:
        if start + len(piece) < len(text) and (whole := _UP_TO_A_BREAK.match(piece)):
            piece = whole[0]
        yield start, piece
        start += len(piece)
