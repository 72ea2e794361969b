"""A generated world: pictures of shapes, captioned in English and in an invented language."""

from tfpivot.demo_world.world import World, draw_world

__all__ = ["World", "draw_world"]
