"""The Python package, as it is installed."""
import inspect
import json
import locale
import multiprocessing
import os
import pickle
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import marsim
import numpy
import pandas
import pytest

WHOLE_S = 147456e-9
ENDLESS = {"platform": "f1", "workload": "alexnet", "method": "mars", "budget": 100000000}


def program(*words):
    return subprocess.check_output([marsim.PREFIX / "bin/marsim", *words], text=True)


def cut(accelerators, **parts):
    return {"sets": [{"accelerators": accelerators, "layers": [{"name": "conv", "es": parts}]}]}


def test_a_function_gives_what_its_command_prints():
    result = marsim.search(platform="f1", workload="alexnet", budget=50, set={"link.bandwidth": "2Gbps"}, plain=False)
    words = ["search", "-p", "f1", "-w", "alexnet", "--budget", "50", "--set", "link.bandwidth=2Gbps"]
    assert result == json.loads(program(*words, "--json"))
    assert f"{result}\n" == program(*words)
    assert result.accelerators[0].name == "fpga0"
    assert pickle.loads(pickle.dumps(result)).latency_s == result["latency_s"]
    with pytest.raises(AttributeError, match="latency_s"):
        result.latency
    again = marsim.simulate(platform="f1", workload="alexnet", mapping=result.mapping, set="link.bandwidth=2Gbps")
    assert again.latency_s == result.latency_s


def test_every_command_is_a_function_and_every_flag_a_keyword():
    commands = re.findall(r"^\.SS marsim (\w+)", program("help", "--man"), re.MULTILINE)
    assert len(commands) > 10
    for command in commands:
        flags = set(re.findall(r"^ +(?:-\w, )?--([\w-]+)", program("help", command), re.MULTILINE))
        keywords = {name.replace("_", "-") for name in inspect.signature(getattr(marsim, command)).parameters}
        assert flags - keywords <= {"json", "help"}
    assert "f1" in [one.name for one in marsim.list("platforms").platforms]
    assert marsim.__version__ in program("--version")


def test_platforms_and_mappings_may_be_dicts(duo, conv):
    assert marsim.simulate(platform=duo, workload=conv, mapping=cut("chip0")).latency_s == pytest.approx(WHOLE_S)
    both = marsim.simulate(platform=duo, workload=conv, mapping=[cut("chip0"), cut("chip[0-1]", H=numpy.int64(2))])
    assert [one.latency_s for one in both.mappings] == pytest.approx([WHOLE_S, WHOLE_S / 2])
    pinned = marsim.search(platform=duo, workload=conv, pin=cut("chip1"))
    assert pinned.latency_s == pytest.approx(WHOLE_S)
    assert marsim.search(platform=duo, workload=conv, start=cut("chip1")).latency_s == pytest.approx(WHOLE_S / 2)


def test_a_dict_may_name_shipped_designs_and_be_saved():
    platform = {"accelerators": [{"name": "gpu", "count": 2, "design": "a100"}],
                "links": [{"ends": ["gpu0", "gpu1"], "bandwidth": "1GB/s"}]}
    marsim.describe(platform=platform, output="saved.cfg")
    assert marsim.describe(platform="saved.cfg").accelerators == marsim.describe(platform=platform).accelerators


def test_bad_input_raises_with_its_place(duo, conv, capfd):
    conv.write_text(conv.read_text().replace("kernel", "kernal"))
    with pytest.raises(marsim.InputError, match="kernal") as raised:
        marsim.describe(workload=conv)
    assert (raised.value.file, raised.value.line) == (str(conv), 2)
    assert pickle.loads(pickle.dumps(raised.value)).line == 2
    duo["links"][0]["bandwidth"] = 25
    with pytest.raises(ValueError, match=r"^<platform>.links\[0\].bandwidth: .*has no unit"):
        marsim.describe(platform=duo)
    with pytest.raises(marsim.InputError, match="NUL"):
        marsim.describe(platform="f1\0other")
    with pytest.raises(marsim.NoAnswer):
        marsim.search(platform="f1", workload="alexnet", set={"fpga.memory": "1kB"}, method="baseline")
    assert capfd.readouterr() == ("", "")


def test_a_sweep_gives_rows_for_pandas(duo, conv):
    sweep = marsim.sweep(platform=duo, workload=conv, mapping=cut("chip0"), vary={"batch": numpy.array([1, 2, 4])},
                         csv="rows.csv")
    frame = pandas.DataFrame(sweep.rows)
    assert list(frame.latency_s) == pytest.approx([WHOLE_S, 2 * WHOLE_S, 4 * WHOLE_S])
    assert list(frame.columns) == list(pandas.read_csv("rows.csv").columns)
    assert sweep.points[2].values.batch == "4"


def test_a_sweep_does_not_resume_with_another_dict(duo, conv):
    marsim.sweep(platform=duo, workload=conv, pin=cut("chip0"), vary="batch=1,2", output="kept.jsonl")
    with pytest.raises(marsim.InputError):
        marsim.sweep(platform=duo, workload=conv, pin=cut("chip1"), vary="batch=1,2", output="kept.jsonl")


def test_progress_may_end_a_search():
    assert marsim.search(**ENDLESS, progress=lambda now: now.done > 0).interrupted


def test_ctrl_c_keeps_the_best_mapping_so_far():
    def press(now):
        if now.done > 0:
            os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background jobs start with it ignored.
    with pytest.raises(KeyboardInterrupt) as raised:
        marsim.search(**ENDLESS, progress=press)
    assert raised.value.result.interrupted
    with pytest.raises(ChildProcessError):
        os.wait()


def test_a_problem_serves_threads_and_forked_processes(duo, conv):
    with marsim.load(platform=duo, workload=conv.name) as problem:
        os.chdir("/")
        with ThreadPoolExecutor(3) as pool:
            results = list(pool.map(problem.evaluate, [cut("chip0"), cut("chip[0-1]", H=2)] * 10))
        assert [result.latency_s for result in results] == pytest.approx([WHOLE_S, WHOLE_S / 2] * 10)
        child = multiprocessing.get_context("fork").Process(target=lambda: problem.evaluate(cut("chip0")).latency_s)
        child.start()
        child.join()
        assert child.exitcode == 0
        with pytest.raises(marsim.InputError, match="chip9"):
            problem.evaluate(cut("chip9"))
    with pytest.raises(ValueError, match="closed"):
        problem.evaluate(cut("chip0"))
    with pytest.raises(marsim.InputError, match="alexnet"):
        marsim.load(platform="f1", workload="alexnot")


def test_a_locale_with_a_decimal_comma_changes_nothing(tmp_path, monkeypatch, duo, conv):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"], check=True)
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    monkeypatch.setenv("LC_ALL", "de_DE")
    before = locale.setlocale(locale.LC_NUMERIC)
    locale.setlocale(locale.LC_NUMERIC, "de_DE")
    try:
        assert locale.localeconv()["decimal_point"] == ","
        result = marsim.simulate(platform=duo, workload=conv, mapping=cut("chip0"), set={"unit.clock": "0.5GHz"})
    finally:
        locale.setlocale(locale.LC_NUMERIC, before)
    assert result.latency_s == pytest.approx(2 * WHOLE_S)
