"""How often a catalogue in one of Excel's code pages is read right, refused or garbled.

The names are invented by Faker, which has to be installed: `pip install faker`.
"""

import argparse
import tempfile
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path
from random import Random

from faker import Faker

from nextstop.core.errors import InputError
from nextstop.formats import ImportOptions, read_file

LOCALES = {
    "Western": {"cp1252": "de_DE fr_FR es_ES pt_BR pt_PT sv_SE da_DK no_NO fi_FI nl_NL ga_IE"},
    "Icelandic": {"cp1252": "is_IS"},
    "Turkish": {"cp1254": "tr_TR"},
    "Vietnamese": {"cp1258": "vi_VN"},
    "Central European and Baltic": {
        "cp1250": "pl_PL cs_CZ hu_HU sk_SK hr_HR sl_SI ro_RO",
        "cp1257": "lt_LT lv_LV et_EE",
    },
    "Other scripts": {
        "cp1251": "ru_RU uk_UA bg_BG",
        "cp1253": "el_GR",
        "cp1255": "he_IL",
        "cp1256": "ar_AA fa_IR",
        "cp874": "th_TH",
        "cp932": "ja_JP",
        "gbk": "zh_CN",
        "cp950": "zh_TW",
        "cp949": "ko_KR",
    },
    "Western on a Mac": {"mac_roman": "de_DE fr_FR es_ES pt_BR sv_SE"},
}
# The names beyond ASCII, the plain rows before them, and the files for each language.
SHAPES = (1, 0, 20), (2, 0, 20), (5, 0, 20), (20, 0, 8), (200, 0, 2), (20, 20_000, 1)
_AS_WINDOWS_SPELLS = str.maketrans("șțȘȚی,\n", "şţŞŢي  ")
_TONES = "\u0300\u0301\u0303\u0309\u0323"


def spelled(name: str, encoding: str) -> str:
    """Windows-1258 writes most tones as marks of their own."""
    letters = []
    for letter in " ".join(name.translate(_AS_WINDOWS_SPELLS).split()):
        if encoding == "cp1258" and not letter.encode(encoding, "ignore"):
            parts = unicodedata.normalize("NFD", letter)
            base = unicodedata.normalize("NFC", "".join(x for x in parts if x not in _TONES))
            letters += [base, *(x for x in parts if x in _TONES)]
        else:
            letters.append(letter)
    return "".join(letters)


def names_in(locale: str, encoding: str, seed: int) -> list[str]:
    fake = Faker(locale)
    fake.seed_instance(seed)
    makers = fake.company, fake.street_name, fake.city, fake.name, fake.last_name, fake.job
    names = {spelled(make(), encoding) for make in makers for _ in range(200)}
    fitting = (x for x in names if x.encode(encoding, "ignore").decode(encoding) == x)
    return sorted(x for x in fitting if not x.isascii() and '"' not in x)


def outcome(path: Path, names: list[str], encoding: str) -> str:
    rows = "".join(f"p{i},{name},cafe,{50 + i / 1e5:.5f},9.6\r\n" for i, name in enumerate(names))
    path.write_bytes(f"id,name,category,lat,lon\r\n{rows}".encode(encoding))
    try:
        batches = list(read_file(path, ImportOptions(), lambda ids: []))
    except InputError:
        return "refused"
    return "right" if [x for batch in batches for x in batch.places["name"]] == names else "garbled"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=3, help="Seed 1 chose the list.")
    rng = Random(seed := parser.parse_args().seed)
    print("Garbled / refused, for so many names beyond ASCII after so many plain rows")
    with tempfile.TemporaryDirectory() as folder:
        for group, pages in LOCALES.items():
            counts: dict[tuple[int, int], Counter[str]] = defaultdict(Counter)
            for encoding, locale in ((x, y) for x in pages for y in pages[x].split()):
                pool = names_in(locale, encoding, seed)
                for size, plain, files in SHAPES:
                    for _ in range(files):
                        names = ["Plain"] * plain + rng.sample(pool, min(size, len(pool)))
                        counts[size, plain][outcome(Path(folder, "a.csv"), names, encoding)] += 1
            print(group)
            for shape, x in counts.items():
                print(f"  {shape}: {x['garbled']} / {x['refused']} of {x.total()}", flush=True)


if __name__ == "__main__":
    main()
