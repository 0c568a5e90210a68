"""Draws the examples' art. Run `python3 assets/draw.py`; it needs Pillow."""

import random
from pathlib import Path

from PIL import Image, ImageDraw

Colour = tuple[int, int, int]
Point = tuple[float, float]

HERE = Path(__file__).parent
OVERSAMPLE = 4

# Each shape's size in pixels, and its corners as fractions of that.
SHAPES: dict[str, tuple[tuple[int, int], list[Point]]] = {
    "square": ((48, 48), [(0, 0), (1, 0), (1, 1), (0, 1)]),
    "diamond": ((80, 40), [(0.5, 0), (1, 0.5), (0.5, 1), (0, 0.5)]),
    "pointy": ((48, 56), [(0.5, 0), (1, 0.25), (1, 0.75), (0.5, 1), (0, 0.75), (0, 0.25)]),
    "flat": ((56, 48), [(0.25, 0), (0.75, 0), (1, 0.5), (0.75, 1), (0.25, 1), (0, 0.5)]),
}

# A wall, then costs 1 to 9: the ground colour and what is scattered on it.
TERRAIN: list[tuple[Colour, str]] = [
    ((52, 59, 80), "stone"),
    ((232, 226, 204), "pebble"),
    ((184, 208, 140), "tuft"),
    ((146, 186, 118), "tuft"),
    ((104, 156, 104), "tree"),
    ((158, 120, 84), "puddle"),
    ((134, 100, 72), "puddle"),
    ((128, 180, 204), "wave"),
    ((100, 156, 192), "wave"),
    ((76, 128, 176), "wave"),
]


def shade(colour: Colour, factor: float) -> Colour:
    red, green, blue = (min(255, round(channel * factor)) for channel in colour)
    return red, green, blue


def scatter(pen: ImageDraw.ImageDraw, kind: str, x: float, y: float, colour: Colour) -> None:
    unit = 3 * OVERSAMPLE
    if kind == "pebble":
        pen.ellipse((x, y, x + unit * 0.8, y + unit * 0.6), fill=shade(colour, 0.94))
    elif kind == "tuft":
        blades = [(x - unit, y - unit), (x, y + unit / 2), (x + unit, y - unit * 1.3)]
        pen.line(blades, fill=shade(colour, 0.84), width=OVERSAMPLE * 2)
    elif kind == "tree":
        crown = [(x, y - unit * 2.6), (x + unit * 1.7, y + unit * 1.6), (x - unit * 1.7, y + unit * 1.6)]
        pen.polygon(crown, fill=shade(colour, 0.72))
    elif kind == "puddle":
        pen.ellipse((x - unit * 2, y - unit, x + unit * 2, y + unit), fill=shade(colour, 0.85))
    elif kind == "wave":
        box = (x - unit * 2, y - unit, x + unit * 2, y + unit)
        pen.arc(box, 20, 160, fill=shade(colour, 1.2), width=OVERSAMPLE * 2)


def tile(size: tuple[int, int], corners: list[Point], colour: Colour, kind: str) -> Image.Image:
    width, height = size[0] * OVERSAMPLE, size[1] * OVERSAMPLE

    def outline(scale: float, lift: float = 0) -> list[Point]:
        return [((0.5 + (x - 0.5) * scale) * width, (0.5 + (y - 0.5) * scale - lift) * height) for x, y in corners]

    image = Image.new("RGB", (width, height), shade(colour, 0.93))
    pen = ImageDraw.Draw(image)
    pen.polygon(outline(0.95), fill=colour)
    if kind == "stone":
        pen.polygon(outline(0.76, 0.03), fill=shade(colour, 1.18))
    rng = random.Random(kind)
    for x, y in [(0.36, 0.38), (0.64, 0.48), (0.44, 0.68)]:
        scatter(pen, kind, (x + rng.uniform(-0.03, 0.03)) * width, y * height, colour)

    # The mask is a little too large, so that neighbours overlap and leave no seam.
    mask = Image.new("L", image.size)
    ImageDraw.Draw(mask).polygon(outline(1.05), fill=255)
    result = image.resize(size, Image.Resampling.LANCZOS)
    result.putalpha(mask.resize(size, Image.Resampling.BOX))
    return result


def walker() -> Image.Image:
    """A pale round creature, to be tinted."""
    ink = (30, 34, 48, 255)
    image = Image.new("RGBA", (256, 256), (30, 34, 48, 0))
    pen = ImageDraw.Draw(image)
    pen.ellipse((14, 14, 242, 242), fill=(255, 255, 255, 255), outline=ink, width=20)
    for x in (92, 164):
        pen.ellipse((x - 17, 82, x + 17, 134), fill=ink)
    pen.arc((92, 126, 164, 188), 25, 155, fill=ink, width=13)
    return image.resize((64, 64), Image.Resampling.LANCZOS)


def mine() -> Image.Image:
    """The fortress's tiles and sprites, in the order of the constants in examples/fortress/mine.rs."""
    size, corners = SHAPES["square"]
    ink, gold, earth = (30, 34, 48), (255, 204, 64), (206, 190, 160)

    def ground(colour: Colour, kind: str) -> Image.Image:
        return tile(size, corners, colour, kind).resize((192, 192), Image.Resampling.NEAREST)

    def blank(alpha: int = 0) -> Image.Image:
        return Image.new("RGBA", (192, 192), (8, 9, 16, alpha))

    def lump(image: Image.Image, x: float, y: float, r: float) -> Image.Image:
        pen = ImageDraw.Draw(image)
        points = [(x - r, y + r * 0.3), (x - r * 0.5, y - r * 0.8), (x + r * 0.6, y - r * 0.7), (x + r, y + r * 0.4)]
        pen.polygon([*points, (x, y + r * 0.9)], fill=gold, outline=shade(gold, 0.55), width=round(r / 6))
        return image

    vein = ground(*TERRAIN[0])
    for x, y, r in [(66, 62, 24), (128, 92, 20), (82, 130, 17)]:
        lump(vein, x, y, r)

    tree = ground(*TERRAIN[3])
    ImageDraw.Draw(tree).rectangle((84, 140, 108, 180), fill=(104, 76, 56))
    ImageDraw.Draw(tree).polygon([(96, 10), (164, 150), (28, 150)], fill=(56, 108, 76))

    planks = ground((158, 120, 84), "")
    for y in (64, 128):
        ImageDraw.Draw(planks).line((0, y, 192, y), fill=(134, 100, 72), width=5)

    up, down = ground((250, 244, 226), ""), ground(ink, "")
    for step in range(4):
        left = 20 + 38 * step
        ImageDraw.Draw(up).rectangle((left, 134 - 38 * step, left + 38, 172), fill=(76, 128, 176))
        ImageDraw.Draw(down).rectangle((left, 20 + 38 * step, left + 38, 172), fill=(128, 180, 204))

    dwarf = blank()
    pen = ImageDraw.Draw(dwarf)
    pen.line((150, 160, 160, 44), fill=(104, 76, 56), width=12)
    pen.arc((120, 36, 188, 96), 200, 345, fill=(120, 130, 150), width=14)
    pen.ellipse((22, 30, 146, 154), fill=(255, 214, 176), outline=ink, width=8)
    pen.polygon([(24, 104), (84, 116), (144, 104), (128, 156), (84, 186), (40, 156)], (226, 104, 44), ink, 8)
    pen.chord((18, 14, 150, 134), 180, 360, fill=(70, 130, 220), outline=ink, width=8)
    for x in (66, 110):
        pen.ellipse((x - 8, 82, x + 8, 102), fill=ink)

    bat = blank()
    pen = ImageDraw.Draw(bat)
    half = [(0, 72), (10, 72), (20, 48), (26, 80), (62, 52), (90, 108), (62, 98), (50, 122), (28, 110), (0, 140)]
    for side in (-1, 1):
        pen.polygon([(96 + side * x, y) for x, y in half], fill=(186, 150, 240))
        pen.ellipse((91 + side * 11, 86, 101 + side * 11, 98), fill=ink)

    pictures = [ground(*TERRAIN[0]), vein, tree, ground(earth, "pebble"), ground(*TERRAIN[3]), planks, up, down]
    pictures += [blank(225), dwarf, bat, lump(blank(), 96, 96, 44)]
    strip = Image.new("RGBA", (size[0] * len(pictures), size[1]))
    for index, picture in enumerate(pictures):
        strip.paste(picture.resize(size, Image.Resampling.BOX), (index * size[0], 0))
    return strip


def main() -> None:
    for name, (size, corners) in SHAPES.items():
        strip = Image.new("RGBA", (size[0] * len(TERRAIN), size[1]))
        for index, (colour, kind) in enumerate(TERRAIN):
            strip.paste(tile(size, corners, colour, kind), (index * size[0], 0))
        strip.save(HERE / "tiles" / f"{name}.png", optimize=True)
    mine().save(HERE / "tiles" / "mine.png", optimize=True)
    walker().save(HERE / "walker.png", optimize=True)


if __name__ == "__main__":
    main()
