"""`python -m pixhound.training PHOTOS`"""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import torch
import typer
from numpy.typing import NDArray
from xxhash import xxh3_64, xxh3_64_hexdigest

from pixhound.common.settings import PRESETS
from pixhound.descriptors.scene import Network
from pixhound.descriptors.texture import Codebook, sample_windows
from pixhound.descriptors.vocabulary import MODELS
from pixhound.training import teacher
from pixhound.training.distil import distil
from pixhound.training.finish import scene_arrays
from pixhound.training.photos import read_photos, split
from pixhound.training.student import Student
from pixhound.training.vocabulary import CANDIDATES, fit_words, teacher_labels


def _cached(path: Path, make: Callable[[], dict[str, NDArray[Any]]]) -> dict[str, NDArray[Any]]:
    if not path.exists():
        np.savez(path, allow_pickle=False, **make())
    return dict(np.load(path))


def main(
    source: Annotated[Path, typer.Argument(exists=True, help="A folder or zip of photos.")],
    hold_out: Annotated[list[Path] | None, typer.Option(exists=True, help="Drop photos that also occur here.")] = None,
    out: Annotated[Path, typer.Option(help="Where the models go.")] = MODELS,
    cache: Annotated[Path, typer.Option(help="Keeps the slow steps' results.")] = Path(".training"),
    epochs: int = 280,
    seed: int = 0,
) -> None:
    """Rebuild the scene network, its vocabulary and the texture codebook."""
    for folder in (out, cache):
        folder.mkdir(parents=True, exist_ok=True)
    photos = list(read_photos(source).values())
    training, validation = split(photos, hold_out or [], seed)
    print(f"{len(photos)} photos: {len(training)} to train on, {len(validation)} to validate with")
    key = xxh3_64()
    for photo in photos:
        key.update(photo.tobytes())
    seen = _cached(cache / f"teacher-{key.hexdigest()}.npz", lambda: {"photos": teacher.embed_photos(photos)})["photos"]

    def train() -> dict[str, NDArray[Any]]:
        trained = distil([photos[at] for at in training], seen[training], epochs, seed)
        return {name: tensor.numpy() for name, tensor in trained.state_dict().items()}

    key.update(training.tobytes())
    state, student = _cached(cache / f"student-{key.hexdigest()}-{epochs}-{seed}.npz", train), Student().eval()
    student.load_state_dict({name: torch.from_numpy(array) for name, array in state.items()})
    np.savez(
        out / "scene.npz", allow_pickle=False, **(arrays := scene_arrays(student, [photos[at] for at in training]))
    )

    network = Network(arrays)
    vectors = np.vstack([network.vectors(np.array(photos[at : at + 64])) for at in range(0, len(photos), 64)])
    names = [names[0] for names in CANDIDATES]
    words = _cached(
        cache / f"words-{xxh3_64_hexdigest(str(names).encode())}.npz", lambda: {"words": teacher.embed_words(names)}
    )
    fitted = fit_words(vectors, teacher_labels(seen, words["words"]), training, validation)
    kept = [word for word in fitted if word.kept]
    np.savez(
        out / "vocabulary.npz",
        names=np.frombuffer("\n".join(",".join(word.names) for word in kept).encode(), np.uint8),
        points=np.array([word.point for word in kept], np.int8),
        slopes=np.array([word.slope for word in kept], np.float32),
        intercepts=np.array([word.intercept for word in kept], np.float32),
        scene_model=xxh3_64_hexdigest(b"".join(array.tobytes() for array in arrays.values())),
    )
    for word in fitted:
        print(
            f"{'kept' if word.kept else 'dropped':8}{word.names[0]:20}"
            f"{word.examples:4} examples, AUC {word.auc:.2f}, P@10 {word.precision:.1f}"
        )
    print(f"{len(kept)} of {len(CANDIDATES)} words kept")

    settings = PRESETS["default"]
    sampled = training[: settings.sample_photos]
    windows = [sample_windows(np.asarray(photos[at]), settings.sample_windows, [seed, at]) for at in sampled]
    (out / "codebook.npz").write_bytes(Codebook.fit(windows, settings).to_bytes())


if __name__ == "__main__":
    typer.run(main)
