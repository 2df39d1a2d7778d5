"""Every descriptor that this release has."""

from pixhound.descriptors.base import Descriptor
from pixhound.descriptors.colour import ColourShares
from pixhound.descriptors.finish import Finish
from pixhound.descriptors.neural import Neural
from pixhound.descriptors.outline import Outline
from pixhound.descriptors.scene import Scene
from pixhound.descriptors.texture import TextureClasses

DESCRIPTORS: list[type[Descriptor]] = [ColourShares, TextureClasses, Scene, Outline, Finish, Neural]
