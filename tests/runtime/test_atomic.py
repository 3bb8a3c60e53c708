import subprocess
import sys

from fastsom.runtime.atomic import replacing


def test_a_save_clears_away_what_a_killed_one_left_but_not_a_running_one(tmp_path):
    program = f"""
import os
from fastsom.runtime.atomic import replacing
with replacing({str(tmp_path / "killed")!r}) as file:
    file.write(bytes(100_000))
    file.flush()
    os._exit(1)
"""
    subprocess.run([sys.executable, "-c", program], check=False)
    assert len(list(tmp_path.iterdir())) == 1
    with replacing(tmp_path / "slow") as slow:
        slow.write(bytes(100_000))
        slow.flush()
        with replacing(tmp_path / "fast"):
            pass
    assert sorted(path.name for path in tmp_path.iterdir()) == ["fast", "slow"]
