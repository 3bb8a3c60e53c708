"""Feed our readers spoilt files, in little memory: ``python -m tests.model.fuzz [rounds]``.

Each file must give a ValueError that names it, or a result that can be used. Anything else ends the
process with an error, and so does a file that takes longer than the alarm allows.
"""

import io
import json
import random
import resource
import signal
import sys
import tempfile
import warnings
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np

import fastsom
from fastsom import sompak

STORED = sorted((Path(__file__).parent.parent / "files/version1").glob("*.npz"))
VALUES = [None, True, -1, 0, 1.5, 10**30, 1e400, "", "graph", "hex", [], {}, [[]], [0], [1, None]]
VALUES += [[10**9, 10**9], [4096, 4096], ["codebook"] * 1000, ["settings"], {"a": 1}, [[1, 2], 3]]
SHAPES = [(), (0,), (10**12, 0), (10**6, 10**6), (2**63,), (-1,), (2, 2), (6, 2), (1,) * 70]
DTYPES = ["<f8", ">f2", "<i8", "|u1", "<U0", "<U1", "|V0", "|O", "<c16", "<M8[s]", [("a", "<f8")]]
WORDS = ["", "x", "nan", "inf", "1e999", "-1", "0", "9" * 12, "9" * 5000, "#", "#n", "hexa", "rect"]
WORDS += [
    "weight=",
    "weight=0",
    "weight=x",
    "fixed=1",
    "\0",
    "\n",
    "\u0663",
    "\u00b2",
    "1_0",
    "1,5",
]
TEXT = "2 hexa 2 2 bubble\n#n a b\n1 2 one\n3 4 weight=2\n# note\n5 6 two three\n7 8e0\n"


def spoil_bytes(content, rng):
    start = rng.randrange(len(content))
    noise = rng.choice([rng.randbytes(4), b"\xff\xff\xff\x7f", b"\0\0\0\0", b"\x0e\0", b""])
    return content[:start] + noise + content[start + (len(noise) or rng.randrange(99)) :]


def spoilt_map(rng):
    """Spoil an entry and give it a valid checksum, or spoil the archive itself."""
    with zipfile.ZipFile(rng.choice(STORED)) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    name, way, entry = rng.choice(list(entries)), rng.randrange(4), io.BytesIO()
    if way == 0:
        settings = json.loads(np.load(io.BytesIO(entries["settings.npy"])).item())
        np.save(entry, json.dumps(settings | {rng.choice(list(settings)): rng.choice(VALUES)}))
        entries["settings.npy"] = entry.getvalue()
    elif way == 1:
        header = {"descr": rng.choice(DTYPES), "fortran_order": True, "shape": rng.choice(SHAPES)}
        np.lib.format.write_array_header_1_0(entry, header)
        entries[name] = entry.getvalue() + rng.randbytes(rng.choice([0, 4, 8, 12, 32, 96]))
    elif way == 2:
        entries[name] = spoil_bytes(entries[name], rng)
    whole = io.BytesIO()
    with zipfile.ZipFile(whole, "w", rng.choice([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])) as new:
        for name, content in entries.items():
            new.writestr(name, content)
    return spoil_bytes(whole.getvalue(), rng) if way == 3 else whole.getvalue()


def spoilt_text(rng):
    words = TEXT.replace("\n", " \n").split(" ")
    for _ in range(rng.randrange(1, 3)):
        words[rng.randrange(len(words))] = rng.choice(WORDS)
    content = " ".join(words).encode()
    return spoil_bytes(content, rng) if rng.random() < 0.3 else content


def outcome(read, path):
    try:
        result = read(path)
    except ValueError as error:
        if str(path) not in str(error):
            raise
        return "refused"
    if isinstance(result, fastsom.Map):
        assert 0 <= result.bmus(result.codebook).max() < result.grid.n_units
    return "read"


def main(rounds):
    fastsom.Map([[0]], 1).bmus([[0]])  # loads the compiler, which takes memory of its own
    size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (size + 2**29,) * 2)
    warnings.simplefilter("ignore")
    rng, outcomes = random.Random(0), Counter()
    readers = {
        fastsom.load: spoilt_map,
        sompak.read_map: spoilt_text,
        sompak.read_data: spoilt_text,
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "spoilt")
        for read, spoilt in list(readers.items()) * rounds:
            path.write_bytes(spoilt(rng))
            signal.alarm(60)
            outcomes[f"{read.__name__} {outcome(read, path)}"] += 1
    print(json.dumps(outcomes))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
