"""`python -P -m pixhound.training`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from pixhound.descriptors.vocabulary import MODELS
from pixhound.query.words import fold, split
from pixhound.training.graph import save_small
from pixhound.training.photos import Example, files_in, hashes_in, sample
from pixhound.training.recipe import Recipe, fit_codebook, frequent_words, read_captions
from pixhound.training.rendered import rendered
from pixhound.training.wordlist import choose_words


def _existing(help: str) -> Any:
    return typer.Option(exists=True, help=help)


def main(
    sources: Annotated[list[str], typer.Argument(metavar="FOLDER:COUNT...", help="Take this many photos from each.")],
    classes: Annotated[Path, _existing("A file for each of the backbone's classes, named as n01440764_tench.JPEG.")],
    captioned: Annotated[Path, _existing("Photos that have captions.")],
    captions: Annotated[Path, _existing("Lines of a file name, a tab and a caption.")],
    wordnet: Annotated[Path, _existing("WordNet's database.")] = Path("/usr/share/wordnet"),
    scowl: Annotated[Path, _existing("SCOWL's word lists.")] = Path("/usr/share/dict/scowl"),
    hold_out: Annotated[list[Path] | None, _existing("Drop photos that also occur here.")] = None,
    out: Annotated[Path, typer.Option(help="Where the models go.")] = MODELS,
    cache: Annotated[Path, typer.Option(help="Keeps the slow steps' results.")] = Path(".training"),
    drawn: Annotated[int, typer.Option(help="How many screenshots, documents and sketches to render.")] = 840,
    epochs: float = 4,
    seed: int = 0,
) -> None:
    """Rebuild the scene network, its word table and the texture codebook. Run again, it goes on where it stopped."""
    for folder in (out, cache):
        folder.mkdir(parents=True, exist_ok=True)
    banned, examples = hashes_in(hold_out or []), list[Example]()
    for source in sources:
        name, _, count = source.rpartition(":")
        if not (count.isdigit() and Path(name).is_dir()):
            raise typer.BadParameter(f"{source!r} is not a folder, a colon and a number")
        examples += sample(Path(name), int(count), banned, seed)
    described, texts = list(sample(captioned, None, banned, seed)), read_captions(captions)
    names = [" ".join(split(fold(path.stem))[1:]) for path in files_in(classes)]
    words = choose_words(wordnet, scowl, names, frequent_words(texts, described))
    examples += rendered(drawn, sorted(words.concrete), [photo.image for photo in described], seed)

    recipe = Recipe(examples, words, names, cache, seed)
    network = recipe.train(epochs)
    save_small(network, out / "scene.onnx")
    recipe.write_vocabulary(network, described, texts, out)
    (out / "codebook.npz").write_bytes(fit_codebook(described, seed).to_bytes())
    print(f"Wrote a network, and {len(words.entries)} words and phrases in {len(words.spellings)} spellings, to {out}")


if __name__ == "__main__":
    typer.run(main)
