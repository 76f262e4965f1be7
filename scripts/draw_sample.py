"""Draw a small picture with text, curves and fine lines: python scripts/draw_sample.py sample.png"""

import math
import sys
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

SIZE = (320, 200)
OVERSAMPLING = 6  # drawn large and reduced, as a camera or a scanner would


def draw_sample():
    width, height = (side * OVERSAMPLING for side in SIZE)
    image = Image.new("RGB", (width, height), "#f4efe4")
    pen = ImageDraw.Draw(image)
    for top, size, text in [(40, 230, "selfsr"), (320, 120, "learns from each"), (470, 90, "image itself, 0123456789")]:
        pen.text((70, top), text, "#1d2b45", ImageFont.load_default(size))
    for radius in range(380, 0, -70):
        pen.circle((1480, 440), radius, "#c8452d" if radius // 70 % 2 else "#f2b84b")
    for ray in range(1, 24):
        angle = math.pi * ray / 24
        pen.line([(560, height), (560 + 520 * math.cos(angle), height - 480 * math.sin(angle))], "#1f6f68", 14)
    for column in range(7):
        left = 1150 + 105 * column
        pen.polygon([(left, height), (left + 55, height), (left + 115, 880), (left + 60, 880)], "#1d2b45")
    return image.resize(SIZE, Image.Resampling.BICUBIC)


if __name__ == "__main__":
    target = Path(sys.argv[1])
    target.parent.mkdir(parents=True, exist_ok=True)
    draw_sample().save(target)
