"""The colour table that a new index starts with, for each palette."""

_STARTING_TABLES = {
    "corners": {
        "red": "rose, sun, sunset, poppy, fire, autumn leaves",
        "green": "grass, forest, tree, leaf, meadow",
        "blue": "sea water, blue sky, sky, sea, lake",
        "yellow": "sand, desert, beach, sunflower, sunset, wheat",
        "magenta": "orchid, blossom, heather",
        "cyan": "lagoon, ice, glacier, sky, sea",
        "black": "night, shadow, silhouette, rock",
        "white": "cloud, snow, fog, waterfall",
    },
    "everyday": {
        "black": "night, shadow, silhouette",
        "grey": "rock, road, fog, storm, concrete",
        "white": "cloud, snow, fog, waterfall, ice, glacier",
        "red": "rose, sun, sunset, poppy, fire, lava",
        "orange": "sun, sunset, fire, lava, autumn, desert",
        "brown": "sand, desert, beach, dune, rock, soil",
        "yellow": "sun, sunflower, wheat",
        "green": "grass, forest, tree, leaf, meadow, field, jungle",
        "cyan": "lagoon, glacier, sea, water, swimming pool",
        "blue": "sea water, blue sky, sky, sea, lake, river, water, swimming pool",
        "purple": "heather, orchid",
        "pink": "blossom, rose",
        "magenta": "orchid",
    },
}


def starting_table(palette: str) -> dict[str, list[str]]:
    table: dict[str, list[str]] = {}
    for colour, keywords in _STARTING_TABLES[palette].items():
        for keyword in keywords.split(", "):
            table.setdefault(keyword, []).append(colour)
    return table
