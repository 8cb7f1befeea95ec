import pytest


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def duo():
    """Two accelerators that do one MAC a nanosecond, with a link of 1 GB/s."""
    return {
        "designs": [{"name": "unit", "model": "array", "clock": "1GHz", "out_channels": 1, "in_channels": 1}],
        "accelerators": [{"name": "chip", "count": 2, "memory": "1MB", "design": "unit"}],
        "links": [{"ends": ["chip0", "chip1"], "bandwidth": "1GB/s"}],
    }


@pytest.fixture
def conv(tmp_path):
    """One convolution, of 147,456 MACs."""
    path = tmp_path / "conv.cfg"
    path.write_text(
        'inputs = ( { name = "in"; shape = [1, 8, 16, 16]; } );\n'
        'layers = ( { name = "conv"; op = "conv"; from = ["in"]; out = 8; kernel = [3, 3]; pad = [1, 1]; } );')
    return path
