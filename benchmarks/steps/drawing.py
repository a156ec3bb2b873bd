"""The README's chart: a stacked bar of a step's time for each side."""

from collections.abc import Mapping, Sequence

COLOURS = ("#8c8c8c", "#56b4e9", "#0072b2", "#009e73", "#e69f00")
WIDTH, LABELS, BAR_SPACE, ROW = 760, 130, 560, 40


def draw(parts: Sequence[str], bars: Mapping[str, Sequence[float]]) -> str:
    scale, bottom = BAR_SPACE / max(map(sum, bars.values())), 44 + ROW * len(bars)
    shapes = [
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="12" y="24" font-weight="bold">Mean seconds for one step that does nothing</text>',
    ]
    for row, (side, seconds) in enumerate(bars.items()):
        x, y = float(LABELS), 44 + ROW * row
        shapes.append(f'<text x="{LABELS - 10}" y="{y + 19}" text-anchor="end">{side}</text>')
        for colour, part in zip(COLOURS, seconds, strict=True):
            shapes.append(f'<rect x="{x:.1f}" y="{y}" width="{max(part, 0) * scale:.1f}" height="28" fill="{colour}"/>')
            x += part * scale
        shapes.append(f'<text x="{x + 8:.1f}" y="{y + 19}">{sum(seconds):.1f} s</text>')
    for column, (colour, name) in enumerate(zip(COLOURS, parts, strict=True)):
        left = 12 + 148 * column
        shapes.append(f'<rect x="{left}" y="{bottom + 4}" width="12" height="12" fill="{colour}"/>')
        shapes.append(f'<text x="{left + 17}" y="{bottom + 15}" font-size="12">{name}</text>')
    size = f'width="{WIDTH}" height="{bottom + 30}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="14">'
    return "\n".join([head, *shapes, "</svg>\n"])
