"""Draws speeds as bars, each group relative to the first peer, under headings."""

from xml.sax.saxutils import escape

WIDTH, LABELS, BARS, BAR, GAP, TOP = 720, 250, 420, 13, 12, 44
COLOURS = ["#0b7a75", "#8c959f", "#c9a227", "#7d5ba6"]
# By label, each engine's speed: extract's, and then the peers'.
Section = dict[str, dict[str, float]]


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def bar(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{BAR - 2}" fill="{colour}"/>'


def ratios_to(peer: str, section: Section) -> Section:
    return {
        label: {name: speed / speeds[peer] for name, speed in speeds.items()}
        for label, speeds in section.items()
        if peer in speeds
    }


def draw(sections: dict[str, Section]) -> str:
    """A group need not have all engines. All bars share one scale."""
    groups = [group for section in sections.values() for group in section.values()]
    fullest_first = sorted(groups, key=len, reverse=True)
    engines = list(dict.fromkeys(name for group in fullest_first for name in group))
    ratios = {title: ratios_to(engines[1], section) for title, section in sections.items()}
    unit = BARS / max(max(g.values()) for section in ratios.values() for g in section.values())
    colours = {name: COLOURS[number % len(COLOURS)] for number, name in enumerate(engines)}
    parts = [text(LABELS - 10, 24, f"Speed, with {engines[1]} at 1", "end")]
    for number, name in enumerate(engines):
        x = LABELS + 120 * number
        parts += [bar(x, 14, BAR, colours[name]), text(x + BAR + 5, 24, name)]
    y = TOP
    for title, section in ratios.items():
        if section:
            parts.append(
                f'<g font-weight="bold">{text(LABELS - 10, y + BAR - 3, title, "end")}</g>'
            )
            y += BAR + GAP // 2
        for label, group in section.items():
            parts.append(text(LABELS - 10, y + BAR * len(group) / 2 + 3, label, "end"))
            for name in (name for name in engines if name in group):
                length = group[name] * unit
                parts.append(bar(LABELS, y, length, colours[name]))
                parts.append(text(LABELS + length + 5, y + BAR - 3, f"{group[name]:.1f}"))
                y += BAR
            y += GAP
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {y}" width="{WIDTH}" '
            'font-family="sans-serif" font-size="12" fill="#1f2328">',
            f'<rect width="{WIDTH}" height="{y}" fill="#fff"/>',
            *parts,
            "</svg>\n",
        ]
    )
