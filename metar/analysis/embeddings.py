"""Embeddings of the analysed run's responses, on a GPU where there is one."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from metar import hub
from metar.analysis.catalogue import analysed_run
from metar.analysis.texts import sampled_responses
from metar.cluster.environment import python, variables
from metar.cluster.processes import run_logged
from metar.config import Settings
from metar.errors import MetarError
from metar.files import read_json, write_json, write_parquet
from metar.models.weights import MODEL_FILES


def fetch_embedder(settings: Settings, output: Path) -> None:
    folder = Path(name := settings.analysis.embedder)
    if not folder.is_dir():
        try:
            folder = hub.snapshot(
                settings, name, None, MODEL_FILES, ignore=["onnx/*", "openvino/*"]
            )
        except (OSError, ValueError) as error:
            raise MetarError(f"analysis.embedder: {hub.explain(name, error)}") from error
    write_json(str(folder.absolute()), output)


def write_embeddings(settings: Settings, embedder: Path, output: Path) -> None:
    model = str(analysed_run(settings))
    responses = sampled_responses(settings, model)
    with tempfile.TemporaryDirectory() as scratch:
        texts, vectors = Path(scratch, "texts.json"), Path(scratch, "vectors.npy")
        write_json(responses["text"].to_list(), texts)
        arguments = [read_json(embedder, str), settings.compute.device, str(texts), str(vectors)]
        command = [str(python(settings)), "-m", "metar.analysis.embedder", *arguments]
        run_logged("Embedding", command, variables(settings), Path(scratch, "log"))
        embedding = pl.Series(np.load(vectors))
    write_parquet(
        responses.select("benchmark", "id", model=pl.lit(model), embedding=embedding), output
    )
