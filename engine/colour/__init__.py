"""Colours, their names, and the regions of a picture in which they are measured."""
