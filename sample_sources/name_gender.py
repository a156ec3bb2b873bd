"""name_gender.csv: a hundred made-up names."""

from itertools import cycle, product
from pathlib import Path

from sample_sources.reply import Reply

_STARTS = ("Al", "Bel", "Cor", "Dar", "El", "Fen", "Gal", "Hal", "Is", "Jor", "Kel")
_ENDS = ("a", "an", "en", "ia", "in", "is", "o", "on", "y")


def answer(samples: Path | None) -> Reply:
    if samples and (file := samples / "name_gender.csv").is_file():
        return Reply(file.read_bytes(), "text/csv")
    names = ["O'Brien", *(f"{start}{end} (sample)" for start, end in product(_STARTS, _ENDS))]
    rows = (f"{name},{gender}\n" for name, gender in zip(names, cycle(("Unisex", "F", "M", "F", "M"))))
    return Reply(("name,gender\n" + "".join(rows)).encode(), "text/csv")
