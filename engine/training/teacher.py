"""The large model whose view of pictures and words is learned. Each answer is kept, so a stopped run goes on."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import lmdb
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from tqdm import tqdm
from xxhash import xxh3_128_digest

from pixhound.common.cores import usable_cores
from pixhound.neural.files import fetch, fingerprint_of
from pixhound.neural.loading import encoder_for

TEACHER = "google/siglip2-base-patch16-224"

Item = TypeVar("Item")


class Teacher:
    def __init__(self, cache: Path) -> None:
        fingerprint = fingerprint_of(fetch(TEACHER))
        self._encoder = encoder_for(TEACHER, fingerprint)
        self._answers = lmdb.open(str(cache / f"teacher-{fingerprint}"), map_size=1 << 35, sync=False)

    def pictures(self, images: Sequence[Image.Image]) -> NDArray[np.float32]:
        return self._ask(images, Image.Image.tobytes, lambda image: self._encoder.embed_images([image])[0])

    def texts(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self._ask(texts, str.encode, self._encoder.embed_text)

    def _ask(
        self, items: Sequence[Item], content: Callable[[Item], bytes], embed: Callable[[Item], NDArray[Any]]
    ) -> NDArray[np.float32]:
        def answer(item: Item) -> NDArray[np.float16]:
            key = xxh3_128_digest(content(item))
            with self._answers.begin() as reading:
                vector = reading.get(key)
            if vector is None:
                vector = embed(item).astype("<f2").tobytes()
                with self._answers.begin(write=True) as writing:
                    writing.put(key, vector)
            return np.frombuffer(vector, "<f2")

        with ThreadPoolExecutor(usable_cores()) as pool:
            return np.array(list(tqdm(pool.map(answer, items), "teacher", len(items), mininterval=10)), np.float32)
