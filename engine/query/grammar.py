"""The small words of a query: places, tones, joints, fillers, looks and orders."""

from pixhound.colour.palette import NAMES
from pixhound.colour.regions import PLACES
from pixhound.query import words

_PLACE_WORDS = {
    "centre": "centre center middle centred centered central",
    "top": "top upper above up",
    "bottom": "bottom lower below down foreground",
    "left": "left",
    "right": "right",
    "surround": "surround surrounding around edge border outside background corner periphery",
}
PLACE_PHRASES = {words.stem(word): PLACES[place] for place, names in _PLACE_WORDS.items() for word in names.split()}
PLACE_PHRASES |= {
    f"{first}{gap}{second}": PLACES[f"{level}-{side}"]
    for level, names in (("top", ("top", "upper")), ("bottom", ("bottom", "lower")))
    for name in names
    for side in ("left", "right")
    for first, second in ((name, side), (side, name))
    for gap in (" ", "")
}
PLACE_PHRASES |= {
    f"{phrase} {noun}": place for phrase, place in PLACE_PHRASES.items() for noun in ("corner", "edge", "side", "half")
}
TONES = {"light": "light", "pale": "light", "pastel": "light", "dark": "dark", "deep": "dark"}
# Each with its kind.
JOINTS = {word: word for word in ("and", "or", "with", "over", "under")} | {"&": "and", "+": "and", "but": "with"}
JOINTS |= dict.fromkeys(("no", "not", "without", "except", "nor"), "no")
FILLERS = frozenset(
    "a an the of in on at to for by from near beside into is are it its that this some any very mostly "
    "mainly bright lot lots all please me my i want find show search photo photos picture pictures image images "
    "taken pic pics shot shots scene scenes colour color colours colors coloured colored part area region".split()
)
# These are fillers too, unless they are the user's own keywords.
FUNCTION_WORDS = frozenset(
    "about across after against along alongside also am amid amidst among amongst another as atop away be been before "
    "behind being beneath besides between beyond both did do does during each either had has have having he her here "
    "hers herself him himself his how if itself just may might nearby next off onto other our out past s several she "
    "should so such than their them themselves then there these they those through throughout together too toward "
    "towards underneath until upon us via was we were what when where which while whilst who whom whose within would "
    "you your".split()
)
# Each with the look that it names.
LOOKS = {
    name: look
    for look, names in {
        "black and white": "black and white,black & white,black white,b&w,b & w,b w,bw,greyscale,grayscale",
        "monochrome": "monochrome,monochromatic",
        "sepia": "sepia,sepia toned,sepia tone",
        "blurry": "blurry,blurred,out of focus,unfocused,unsharp",
        "panorama": "panorama,panoramas,panoramic,pano,panos",
    }.items()
    for name in names.split(",")
}
# Each with the `sort` that it means.
ORDERS = {
    form.format(word): sort
    for sort, names in {
        "-taken": "newest,latest,most recent,recent",
        "taken": "oldest,earliest",
        "-size": "largest,biggest",
        "size": "smallest",
        "-rating": "best rated,top rated,highest rated",
    }.items()
    for word in names.split(",")
    for form in ("{} first", "sorted by {}", "sort by {}", *["{}"] * (not sort.endswith("size")))
} | dict.fromkeys(("by date", "sorted by date", "sort by date"), "-taken")


def is_grammar(phrase: str) -> bool:
    """Whether a phrase holds nothing but these words and basic colours, so that no vocabulary may claim it."""
    small = (PLACE_PHRASES, TONES, JOINTS, FILLERS, FUNCTION_WORDS, NAMES)
    return all(any(form in each for each in small for form in (word, words.stem(word))) for word in phrase.split())
