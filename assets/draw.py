"""Draws the examples' art. Run `python3 assets/draw.py`; it needs Pillow."""

import math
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


def cliffs() -> Image.Image:
    """The platformer's tiles, in the order of the constants in examples/platformer/level.rs."""
    earth, green, wood, clay = (122, 88, 70), (116, 180, 96), (206, 160, 100), (178, 96, 80)
    grounds = [(52, 59, 80), earth, earth, shade(clay, 0.6)]
    pictures = [Image.new("RGBA", (192, 192), colour) for colour in grounds + [(*wood, 0)] * 4]
    bedrock, dirt, grass, brick, ladder, plank, _air, gem = map(ImageDraw.Draw, pictures)

    bedrock.rounded_rectangle((14, 14, 178, 178), 24, fill=(62, 70, 94))
    for pen in (dirt, grass):
        for x, y, r, factor in [(44, 84, 15, 0.86), (136, 40, 11, 0.88), (120, 146, 18, 1.1), (38, 160, 8, 0.86)]:
            pen.ellipse((x - r, y - r * 0.7, x + r, y + r * 0.7), fill=shade(earth, factor))
    for drop, colour in [(12, shade(earth, 0.75)), (0, green)]:
        grass.rectangle((0, 0, 192, 40 + drop), fill=colour)
        for x in range(0, 192, 64):
            grass.ellipse((x, 14 + drop, x + 64, 62 + drop), fill=colour)
    grass.rectangle((0, 0, 192, 14), fill=shade(green, 1.2))
    for x, y in [(0, 0), (96, 0), (-48, 64), (48, 64), (144, 64), (0, 128), (96, 128)]:
        brick.rectangle((x + 5, y + 5, x + 91, y + 59), fill=clay)
    for y in (32, 96, 160):
        ladder.rectangle((36, y - 8, 156, y + 8), fill=wood)
    for x in (36, 156):
        ladder.rectangle((x - 10, 0, x + 10, 192), fill=shade(wood, 0.78))
    plank.polygon([(64, 48), (128, 48), (96, 84)], fill=shade(wood, 0.6))
    plank.rectangle((0, 0, 192, 50), fill=shade(wood, 0.72))
    plank.rectangle((4, 0, 188, 36), fill=wood)
    gem.polygon([(52, 28), (140, 28), (178, 78), (96, 176), (14, 78)], fill=(255, 190, 48))
    gem.polygon([(52, 28), (140, 28), (178, 78), (14, 78)], fill=(255, 226, 120))
    gem.polygon([(96, 28), (128, 78), (96, 176), (64, 78)], fill=(255, 246, 196))

    strip = Image.new("RGBA", (48 * len(pictures), 48))
    for index, picture in enumerate(pictures):
        strip.paste(picture.resize((48, 48), Image.Resampling.BOX), (index * 48, 0))
    return strip


def dusk() -> Image.Image:
    """The platformer's backdrop, 36 by 25 tiles. It is dark, so that the overlay's lines stand out."""
    unit = 96
    width, height = 36 * unit, 25 * unit
    image = Image.new("RGB", (width, height))
    pen = ImageDraw.Draw(image)
    for row in range(25):
        pen.rectangle((0, row * unit, width, height), fill=(28 + row * 2, 34 + row * 3 // 2, 66 + row * 2))
    rng = random.Random("stars")
    for _ in range(70):
        x, y, r = rng.uniform(0, width), rng.uniform(0, height / 2), rng.uniform(2, 5)
        pen.ellipse((x - r, y - r, x + r, y + r), fill=(150, 160, 204))
    pen.ellipse((26 * unit, 0.9 * unit, 27.8 * unit, 2.7 * unit), fill=(214, 219, 232))
    for top, size, colour in [(12, 1.6, (44, 46, 82)), (14.5, 1.0, (36, 40, 68))]:
        ridge = [(x / 4, top + size * (math.sin(x / 13 + top) + math.sin(x / 5.3) / 3)) for x in range(145)]
        pen.polygon([(x * unit, y * unit) for x, y in [*ridge, (36, 25), (0, 25)]], fill=colour)
    pen.rectangle((0, 18 * unit, width, height), fill=(42, 32, 36))
    return image.resize((width // 3, height // 3), Image.Resampling.BOX)


def creature(name: str, pose: int) -> Image.Image:
    """One frame of 3 by 3 tiles, facing right. Lengths are in tiles from the middle of the body, with y up."""
    ink, white, unit = (20, 22, 32), (255, 255, 255), 48 * OVERSAMPLE
    image = Image.new("RGBA", (3 * unit, 3 * unit), (*ink, 0))
    pen = ImageDraw.Draw(image)
    stride, climb, rise, fall = (pose == index for index in range(1, 5))

    def place(x: float, y: float) -> Point:
        return (1.5 + x) * unit, (1.5 - y) * unit

    def oval(x: float, y: float, rx: float, ry: float, colour: Colour, edge: int = 7) -> None:
        pen.ellipse((*place(x - rx, y + ry), *place(x + rx, y - ry)), fill=colour, outline=ink, width=edge)

    def shape(points: list[Point], colour: Colour, edge: int = 6) -> None:
        pen.polygon([place(*point) for point in points], fill=colour, outline=ink, width=edge)

    def limb(start: Point, end: Point, radius: float, colour: Colour) -> None:
        for r, fill in [(radius + 0.03, ink), (radius, colour)]:
            pen.line([place(*start), place(*end)], fill=fill, width=round(2 * r * unit))
            oval(*end, r * 1.15, r * 1.15, fill, 0)

    def eye(x: float, y: float, r: float) -> None:
        oval(x, y, r, r * 1.15, white, 0)
        oval(x + r * 0.3, y, r * 0.55, r * 0.7, ink, 0)

    if name == "bat":
        violet, tip = (186, 150, 240), -0.35 if stride else 0.4
        for side in (-1, 1):
            wing = [(0.1, 0.15), (0.45, 0.2 + tip / 2), (0.85, tip), (0.55, tip / 2 - 0.18), (0.1, -0.22)]
            shape([(side * x, y) for x, y in wing], shade(violet, 0.85))
            shape([(side * 0.02, 0.2), (side * 0.24, 0.52), (side * 0.28, 0.1)], violet)
        oval(0, 0, 0.3, 0.33, violet)
        for x in (-0.08, 0.13):
            eye(x, 0.06, 0.08)
        return image

    if name == "frog":
        green = (112, 214, 110)
        stretch = 0.08 if rise else -0.04 if stride else 0
        feet = [(-0.5, -0.72), (0.5, -0.1)] if rise else [(-0.6, -0.2), (0.45, -0.52)] if fall else None
        back, front = feet or [(-0.4 if stride else -0.15, -0.35), (0.42 if stride else 0.3, -0.35)]
        oval(0, -0.08, 0.52 - stretch, 0.34 + stretch, green)
        oval(0.14, -0.22, 0.26, 0.13, (226, 240, 176), 0)
        limb((-0.28, -0.12), back, 0.09, shade(green, 0.8))
        limb((0.22, -0.2), front, 0.06, shade(green, 0.8))
        pen.line([place(0.08, 0), place(0.24, -0.05), place(0.46, -0.01)], fill=ink, width=7)
        for x in (0, 0.28):
            oval(x, 0.27, 0.18, 0.19, green)
            eye(x, 0.28, 0.11)
        return image

    # Half the body's width and height, the head's radius, and the colours of skin and clothes.
    w, h, r, skin, cloth = {
        "player": (0.4, 0.8, 0.37, (255, 214, 176), (70, 150, 240)),
        "goblin": (0.4, 0.65, 0.34, (240, 110, 92), (250, 206, 110)),
        "ogre": (0.9, 1.35, 0.52, (132, 184, 190), (150, 104, 168)),
    }[name]
    # The two hands and the two feet, as shares of the half width and the half height.
    poses = [
        [(-0.85, -0.35), (0.85, -0.35), (-0.35, -0.85), (0.35, -0.85)],
        [(-1.1, -0.1), (1.1, -0.05), (-0.75, -0.8), (0.75, -0.85)],
        [(-1.0, 0.75), (1.0, 0.1), (-0.45, -0.85), (0.45, -0.6)],
        [(-1.05, -0.35), (1.15, 0.6), (-0.6, -0.92), (0.7, -0.55)],
        [(-1.25, 0.5), (1.25, 0.45), (-0.75, -0.7), (0.6, -0.88)],
    ]
    ends = [(x * w, y * h) for x, y in poses[pose]]
    head = h - r
    for side, hand, foot in zip((-1, 1), ends[:2], ends[2:]):
        limb((side * w * 0.3, -h * 0.4), foot, w * 0.2, shade(skin if name != "player" else cloth, 0.8))
        limb((side * w * 0.5, head - r), hand, w * 0.18, skin)
    oval(0, -h * 0.17, w * 0.76, h * 0.47, cloth)
    for side in (-1, 1):
        if name == "goblin":
            shape([(side * 0.2, head + 0.2), (side * 0.66, head + 0.26), (side * 0.25, head - 0.16)], skin)
        elif name == "ogre":
            shape([(side * 0.15, head + 0.4), (side * 0.6, head + 0.62), (side * 0.48, head + 0.1)], white)
    oval(0, head, r * 1.05, r, skin)
    if name == "player":
        box = (*place(-r * 1.15, h + 0.04), *place(r * 1.15, head - r * 0.5))
        pen.chord(box, 180, 360, fill=(255, 204, 64), outline=ink, width=7)
    if not climb:
        for x in (0, 0.55):
            eye(x * r, head - (0.06 if name == "player" else -0.03), r * 0.24)
            if name != "player":
                tooth = [(x - 0.14, -0.66), (x, -0.3), (x + 0.14, -0.66)]
                shape([(dx * r, head + dy * r) for dx, dy in tooth], white, 0)
        if name != "player":
            pen.line([place(-0.3 * r, head - 0.66 * r), place(0.72 * r, head - 0.66 * r)], fill=ink, width=7)
    return image


def creatures() -> Image.Image:
    """A row for each of the platformer's creatures, and a column for each `Pose` in examples/platformer/view.rs."""
    sheet = Image.new("RGBA", (144 * 5, 144 * 5))
    for row, name in enumerate(["player", "goblin", "frog", "ogre", "bat"]):
        for pose in range(5):
            sheet.paste(creature(name, pose).resize((144, 144), Image.Resampling.BOX), (pose * 144, row * 144))
    return sheet


def main() -> None:
    for name, (size, corners) in SHAPES.items():
        strip = Image.new("RGBA", (size[0] * len(TERRAIN), size[1]))
        for index, (colour, kind) in enumerate(TERRAIN):
            strip.paste(tile(size, corners, colour, kind), (index * size[0], 0))
        strip.save(HERE / "tiles" / f"{name}.png", optimize=True)
    mine().save(HERE / "tiles" / "mine.png", optimize=True)
    for name, picture in [("cliffs", cliffs()), ("dusk", dusk()), ("creatures", creatures())]:
        picture.save(HERE / "tiles" / f"{name}.png", optimize=True)
    walker().save(HERE / "walker.png", optimize=True)


if __name__ == "__main__":
    main()
