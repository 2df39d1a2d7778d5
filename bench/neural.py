"""The neural descriptor beside stock float32 transformers: fidelity, indexing speed and a cold query."""

from pathlib import Path
from typing import Any

import numpy as np

from pixhound.bench import measure, samples
from pixhound.bench.report import Results, Row, bars
from pixhound.collection import Collection
from pixhound.descriptors.neural import DEFAULT_MODEL
from pixhound.neural.files import fetch

_TEXTS = ["a dog catching a frisbee", "an old man reading a newspaper", "two elephants crossing a river"]
_LOAD = """
import sys, numpy, torch, transformers
from PIL import Image
torch.set_grad_enabled(False)
model = transformers.AutoModel.from_pretrained(sys.argv[1], dtype=torch.float32)
"""
# Times its own loop, so that transformers is not charged for starting up.
_STOCK_INDEX = f"""{_LOAD}
import time
processor, paths, vectors = transformers.SiglipImageProcessorPil.from_pretrained(sys.argv[1]), sys.argv[3:], []
start = time.perf_counter()
for at in range(0, len(paths), 16):
    inputs = processor(images=[Image.open(path).convert("RGB") for path in paths[at : at + 16]], return_tensors="pt")
    vectors.append(torch.nn.functional.normalize(model.get_image_features(**inputs).pooler_output))
print(time.perf_counter() - start)
numpy.save(sys.argv[2], torch.cat(vectors).numpy())
"""
_STOCK_QUERY = f"""{_LOAD}
tokenizer = transformers.AutoTokenizer.from_pretrained(sys.argv[1])
tokens = tokenizer(sys.argv[3:], padding="max_length", return_tensors="pt")
vector = model.get_text_features(tokens["input_ids"]).pooler_output[0].numpy()
print(numpy.argsort(-numpy.load(sys.argv[2]) @ vector)[:20])
"""


def run(scratch: Path, images: Path | None, count: int) -> Results:
    sources = samples.photos_in(images) if images else samples.drawn(scratch, count)
    paths = samples.repeated(sources[:: max(1, len(sources) // count)], folder := scratch / "timed", count)
    Collection(scratch / "prepared").index(paths[0], neural=True)  # downloads and exports, if this is the first time
    model, index, vectors = fetch(DEFAULT_MODEL), scratch / "index", scratch / "stock.npy"
    ours = measure.seconds(lambda: measure.command("index", folder, "--neural", "--index", index))
    stock = float(measure.python("-c", _STOCK_INDEX, model, vectors, *paths))
    Collection(index).export(scratch / "ours.npz")
    cosines = (np.load(scratch / "ours.npz")["neural"] * np.load(vectors)).sum(axis=1)

    def cold(work: Any) -> float:
        return float(np.median(measure.each(work, _TEXTS))) / 1000

    rows: list[Row] = [
        {
            "what": "pixhound",
            "photos/s": count / ours,
            "cold text query s": cold(lambda text: measure.command("search", text, "--index", index)),
            "mean cosine": float(cosines.mean()),
            "least cosine": float(cosines.min()),
        },
        {
            "what": "transformers, float32",
            "photos/s": count / stock,
            "cold text query s": cold(lambda text: measure.python("-c", _STOCK_QUERY, model, vectors, text)),
        },
    ]
    title = f"{DEFAULT_MODEL} on {count:,} photos"
    notes = ["pixhound is timed as a whole command, with both passes; transformers without start-up, in batches of 16."]
    return Results({title: rows}, [bars(title, rows, "what", ["photos/s"], "photos per second")], notes)
