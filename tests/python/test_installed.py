"""The library, the examples and the wheel, as a user gets them."""
import os
import re
import subprocess
import sys
from pathlib import Path

import marsim

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = marsim.PREFIX / "share/doc/marsim/api/examples"


def output(*words, **variables):
    return subprocess.check_output(words, text=True, env={**os.environ, **variables})


def milliseconds(text):
    return [float(figure) for figure in re.findall(r"([\d.]+) ms", text)]


def run_c_example(prefix):
    flags = output("pkg-config", "--cflags", "--libs", "marsim", PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig").split()
    output("cc", "-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", EXAMPLES / "bandwidth.c", *flags)
    return milliseconds(output("./a.out"))


def test_the_library_exports_what_its_header_declares_and_calls_nothing_rude():
    library = marsim.PREFIX / "lib/libmarsim.so"
    code = re.sub(r"/\*.*?\*/", "", (marsim.PREFIX / "include/marsim.h").read_text(), flags=re.DOTALL)
    exported = output("nm", "-D", "--defined-only", "-j", library).split()
    assert sorted(exported) == sorted(re.findall(r"(marsim_\w+)\(", code))
    called = {name.split("@")[0] for name in output("nm", "-D", "-u", "-j", library).split()}
    assert "posix_spawn" in called
    assert not called & {"exit", "_exit", "_Exit", "abort", "__assert_fail", "fork", "signal", "sigaction", "setlocale",
                         "stdout", "stderr", "printf", "puts", "perror"}


def test_every_released_name_is_still_there():
    names = set(output("nm", "-D", "--defined-only", "-j", marsim.PREFIX / "lib/libmarsim.so").split())
    names |= {f"marsim.{name}" for name in dir(marsim)}
    assert set((ROOT / "tests/formats/1/library.txt").read_text().split()) <= names


def test_the_c_example_slows_down_with_its_links():
    found, same, slower, slowest = run_c_example(marsim.PREFIX)
    assert found == same < slower < slowest


def test_the_python_example_improves_on_its_start():
    start, best = milliseconds(output(sys.executable, EXAMPLES / "optimiser.py"))
    assert best < start


def test_the_guides_python_runs(capsys):
    guide = (marsim.PREFIX / "share/doc/marsim/docs/guides/library.md").read_text()
    exec("\n".join(re.findall(r"```python\n(.*?)```", guide, flags=re.DOTALL)), {})
    assert "16Gbps" in capsys.readouterr().out


def test_pip_installs_a_wheel_with_the_program_the_library_and_the_data(monkeypatch):
    monkeypatch.delenv("PYTHONPATH")
    output(sys.executable, "-m", "pip", "wheel", "--no-index", ROOT, MARSIM_BUILD=str(marsim.PREFIX.parent))
    output(sys.executable, "-m", "venv", "own")
    output("own/bin/pip", "install", "--no-index", *Path().glob("marsim-*.whl"))
    script = "import marsim; print(marsim.PREFIX, marsim.search(platform='f1', workload='alexnet').latency_s)"
    prefix, latency_s = output("own/bin/python", "-c", script).split()
    assert Path(prefix).is_relative_to(Path("own").resolve())
    assert f"{prefix}/share/marsim" in output("own/bin/marsim", "list")
    assert run_c_example(prefix)[0] == round(1e3 * float(latency_s), 3)
