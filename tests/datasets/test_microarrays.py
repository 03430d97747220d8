import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import anndata as ad
import numpy as np
import pytest
from support import shared_path

import rsnr_scverse as rs
from rsnr_scverse.datasets import _download


@pytest.fixture(autouse=True)
def no_network(monkeypatch, tmp_path):
    """Point downloads at a loopback port that is ours and refuses connections."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setattr(_download, "BASE_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("RSNR_SCVERSE_DATA", str(tmp_path / "data"))
        yield


@pytest.fixture
def server(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            httpd.requests.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(httpd.content)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.requests = []
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(_download, "BASE_URL", f"http://127.0.0.1:{httpd.server_port}")
        yield httpd
        httpd.shutdown()


@pytest.mark.parametrize("name", ["colon", "leukemia", "srbct", "dlbcl", "tumorc"])
def test_equals_the_reference(name, monkeypatch, tmp_path):
    monkeypatch.setenv("RSNR_SCVERSE_DATA", str(shared_path("origin")))
    expected = ad.read_h5ad(shared_path(f"microarray/{name}.h5ad"))
    adata = getattr(rs.datasets, name)()
    np.testing.assert_array_equal(adata.X, expected.X, strict=True)
    assert list(adata.obs["label"].cat.categories) == list(expected.obs["label"].cat.categories)
    for column in expected.obs:
        assert list(map(str, adata.obs[column])) == list(map(str, expected.obs[column])), column
    for column in set(adata.var) - {"description"}:
        assert list(map(str, adata.var[column])) == list(map(str, expected.var[column])), column
    # The published files have no sample names for srbct, and no GenBank accessions for colon.
    assert name == "srbct" or list(adata.obs_names) == list(expected.obs_names)
    assert name == "colon" or list(adata.var_names) == list(expected.var_names)
    assert adata.uns["expression_scale"]["scale"] == "linear"
    adata.write_h5ad(tmp_path / "saved.h5ad")


def test_sources_are_the_pinned_ones():
    tables = [shared_path(f"origin/{name}.tsv").read_text() for name in ("sources", "study_sources")]
    rows = [line.split("\t") for table in tables for line in table.splitlines()[1:]]
    pinned = {file: (url.split("/", 3)[3].removesuffix(f"/{file}"), sha256) for _, file, url, sha256 in rows}
    assert pinned == _download.SOURCES


def test_downloads_once(server):
    server.content = shared_path("origin/SRBCT.rda").read_bytes()
    assert rs.datasets.srbct().shape == rs.datasets.srbct().shape == (83, 2308)
    assert server.requests == [f"/{_download.SOURCES['SRBCT.rda'][0]}/SRBCT.rda"]


def test_a_wrong_download_is_not_kept(server, tmp_path):
    server.content = b"<html>Please sign in</html>"
    with pytest.raises(OSError, match="wrong SHA-256"):
        rs.datasets.srbct()
    assert list((tmp_path / "data").iterdir()) == []


def test_with_no_network_the_error_says_which_file_to_put_where(tmp_path):
    with pytest.raises(OSError, match=r"Get it from http.*/colonCA\.rda.*RSNR_SCVERSE_DATA") as error:
        rs.datasets.colon()
    assert str(tmp_path / "data" / "colonCA.rda") in str(error.value)


def test_another_file_of_that_name_is_left_alone(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "cns.arff").write_text("mine")
    with pytest.raises(ValueError, match="SHA-256 differs"):
        rs.datasets.tumorc()
    assert (tmp_path / "data" / "cns.arff").read_text() == "mine"
