import gzip
import hashlib
import io
import json
import runpy
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import psiz
from psiz.datasets import registry
from psiz.export import write_csv

SCRIPT = Path(__file__).parents[2] / "examples" / "make_simulated_colors.py"
RATINGS = b"SubjectID,Document1,Document2,Similarity,Time\n1,15,4,1,25.4\n2,8,4,4,9.7\n"


class Server(HTTPServer):
    """Serves `content` on the loopback address, in place of every data set's real address."""

    def __init__(self, monkeypatch):
        server = self
        self.content, self.requests, self.monkeypatch = {}, [], monkeypatch

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                server.requests.append(self.path)
                body = server.content.get(self.path[1:])
                self.send_response(404 if body is None else 200)
                self.end_headers()
                self.wfile.write(body or b"")

            def log_message(self, *_):
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.repoint(
            lambda file: file._replace(url=f"http://127.0.0.1:{self.server_port}/{file.path}")
        )

    def repoint(self, change):
        sets = [replace(d, downloads=tuple(map(change, d.downloads))) for d in registry.DATASETS]
        self.monkeypatch.setattr(registry, "DATASETS", sets)

    def publish(self, path, body):
        """Serve `body`, and pin its checksum."""
        self.content[path], digest = body, hashlib.sha256(body).hexdigest()
        self.repoint(lambda file: file._replace(sha256=digest) if file.path == path else file)


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    monkeypatch.delenv("PSIZ_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.os_cache", lambda _: tmp_path / "cache")
    with Server(monkeypatch) as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def local_copies(monkeypatch, data_dir):
    monkeypatch.setenv("PSIZ_DATA", str(data_dir))


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, body in members.items():
            archive.writestr(name, body)
    return buffer.getvalue()


def test_the_bundled_file_is_what_its_script_writes(tmp_path):
    write_csv(runpy.run_path(SCRIPT)["simulate"](), tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_bytes() == psiz.datasets.SIMULATED_COLORS.read_bytes()


def test_simulated_colors_follow_cielab_except_for_two_clickers(server):
    obs, catalog = psiz.datasets.load("simulated-colors")
    cielab = runpy.run_path(SCRIPT)["cielab"]
    np.testing.assert_allclose(cielab(["red"]), [[53.24, 80.09, 67.20]], atol=0.1)
    points = cielab(catalog.labels)[obs.stimulus_set]
    distance = np.linalg.norm(points[:, 1:] - points[:, :1], axis=2)
    last = distance[np.arange(len(obs)), obs.n_reference - 1]
    agreement = pd.Series(distance[:, 0] < last).groupby(obs.agent_labels[obs.agent_id]).mean()
    assert list(agreement.index[agreement < 0.75]) == ["sim07", "sim22"]
    assert (len(obs), obs.is_catch.sum(), server.requests) == (2400, 120, [])
    assert obs.position.max() == 7 and obs.rt_ms.min() > 0


@pytest.mark.parametrize(
    "name",
    [
        "birds-16",
        "birds-12",
        "faces-cfd36",
        "alien-eggs",
        "alien-eggs-salmon",
        "material",
        "social-videos",
        "lee-documents",
    ],
)
def test_local_copies_match_the_listing(local_copies, server, name):
    obs, catalog = psiz.datasets.load(name)
    listed = psiz.datasets.available().set_index("name").loc[name]
    assert (obs.kind, len(obs), len(catalog)) == (listed.kind, listed.n_trial, listed.n_stimuli)
    assert list(obs.stimulus_labels) == catalog.labels and not server.requests


def test_birds_have_sittings_times_and_classes(local_copies, data_dir):
    obs, catalog = psiz.datasets.load("birds-16")
    info = pd.read_csv(data_dir / "birds-16/display_info.txt")
    np.testing.assert_array_equal(obs.agent_labels[obs.agent_id].astype(int), info.assignment_id)
    np.testing.assert_allclose(obs.rt_ms, 1000 * info.response_time_s)
    families = pd.read_csv(data_dir / "birds-16/classes.csv").family
    assert [catalog.class_label[i] for i in catalog.class_id()] == list(families)
    fewer, album = psiz.datasets.load("birds-12")
    aligned = fewer.align(catalog.labels)
    np.testing.assert_array_equal(aligned.stimulus_set, obs.stimulus_set[: len(fewer)])
    for label, path in zip(album.labels, album.filepath(), strict=True):
        assert label.rsplit(" ", 1)[0].replace(" ", "_") in path


@pytest.mark.parametrize(
    ("name", "sizes"), [("faces-cfd36", [29_657, 7_577]), ("material", [92_892, 11_800])]
)
def test_the_authors_own_split(local_copies, name, sizes):
    parts = [psiz.datasets.load(name, part=part)[0] for part in ["train", "test"]]
    assert [(~part.is_catch).sum() for part in parts] == sizes
    np.testing.assert_array_equal(*(part.stimulus_labels for part in parts))


def test_pins_are_those_of_the_published_list(data_dir, monkeypatch):
    monkeypatch.undo()
    published = pd.read_csv(data_dir / "downloads.csv").set_index("url")
    for dataset in registry.DATASETS:
        for file in dataset.downloads:
            row = published.loc[file.url]
            assert (file.sha256, file.n_byte, dataset.licence) == (
                row.sha256,
                row.bytes,
                row.licence,
            )


def test_a_download_is_checked_and_kept(server, capsys):
    server.publish("lee-documents/LeePincombeWelshData.csv", RATINGS)
    for _ in range(2):
        obs, catalog = psiz.datasets.load("lee-documents", verbose=1)
    assert (catalog.labels, list(obs.rating), obs.scale) == (["4", "8", "15"], [1, 4], (1, 5))
    assert len(server.requests) == 1 and "Pincombe" in capsys.readouterr().out


def test_a_bad_checksum_leaves_nothing(server, tmp_path):
    server.content["lee-documents/LeePincombeWelshData.csv"] = RATINGS
    with pytest.raises(OSError, match="checksum"):
        psiz.datasets.load("lee-documents", cache_dir=tmp_path)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_failed_download_says_where_the_file_goes(server, tmp_path):
    path = "lee-documents/LeePincombeWelshData.csv"
    server.publish(path, RATINGS)
    server.content.clear()
    with pytest.raises(OSError, match=f"{server.server_port}/{path}.*PSIZ_DATA") as caught:
        psiz.datasets.load("lee-documents", cache_dir=tmp_path)
    target = tmp_path / "datasets" / path
    assert str(target) in str(caught.value)
    target.write_bytes(RATINGS)
    assert len(psiz.datasets.load("lee-documents", cache_dir=tmp_path)[0]) == 2


def test_a_bad_proxy_is_no_changed_file(server, monkeypatch):
    server.publish("lee-documents/LeePincombeWelshData.csv", RATINGS)
    monkeypatch.delenv("no_proxy")
    monkeypatch.delenv("NO_PROXY", raising=False)
    monkeypatch.setenv("http_proxy", "http://")  # it names no host, so nothing is contacted
    with pytest.raises(OSError, match=r"Could not download.*Proxy"):
        psiz.datasets.load("lee-documents")
    assert not server.requests


def test_real_birds_pass_their_pinned_checksums(server, data_dir):
    for name in ["obs.hdf5", "display_info.txt"]:
        server.content[f"birds-16/{name}"] = (data_dir / "birds-16" / name).read_bytes()
    assert len(psiz.datasets.load("birds-16")[0]) == 16_292


def test_psiz_name_for_lesions(server, tmp_path):
    psiz.trials.RankObservations([[0, 1, 2], [3, 2, 1]]).save(tmp_path / "obs.hdf5")
    server.publish("lesions/obs.hdf5", (tmp_path / "obs.hdf5").read_bytes())
    server.publish("lesions/display_info.txt", b"assignment_id,response_time_s\n12,1.5\n9,2\n")
    obs, catalog = psiz.datasets.load("skin_lesions")
    assert (list(obs.agent_labels[obs.agent_id]), list(obs.rt_ms)) == (["12", "9"], [1500, 2000])
    assert catalog.n_stimuli == 4


@pytest.mark.parametrize(
    ("name", "path", "sample", "n_trial"),
    [
        ("alien-eggs", "alien-eggs/next-fig3.json.zip", "exports/next_participants_old.json", 11),
        (
            "alien-eggs-salmon",
            "alien-eggs/responses.csv.zip",
            "alien-eggs/salmon_responses.csv",
            998,
        ),
    ],
)
def test_downloads_that_come_zipped(server, data_dir, name, path, sample, n_trial):
    inner = Path(path).stem
    server.publish(
        path, zipped({inner: (data_dir / sample).read_bytes(), f"__MACOSX/._{inner}": ""})
    )
    assert len(psiz.datasets.load(name)[0]) == n_trial


def test_faces_come_uncompressed(server, data_dir):
    path = "faces-cfd36/cfd36_triplets_individual.csv"
    server.publish(path, gzip.decompress((data_dir / f"{path}.gz").read_bytes()))
    assert len(psiz.datasets.load("faces-cfd36", part="test")[0]) == 7_577


def test_an_archive_of_sequences(server):
    def sitting(who, *stimuli):
        kinds = ["content:query", "content:reference_0", "content:reference_1", "behavior:rank_0"]
        events = [
            {"kind": k, "detail": f"PZ004000000{s}"} for k, s in zip(kinds, stimuli, strict=True)
        ]
        step = {"kind": "rank:2rank1", "interactions": events}
        return json.dumps({"data": [{"anonymous_id": who, "sequence": [step]}]})

    members = {
        "set/stimuli.txt": "local_id|filepath\n0000009|/a.jpg\n000000A|/b.jpg\n000000B|/c.jpg\n",
        "set/train_seqs/1.json": sitting("x", "9", "A", "B", "B"),
        "set/test_seqs/2.json": sitting("y", "A", "B", "9", "9"),
    }
    server.publish("ilsvrc2012_val_hsj/ilsvrc2012_val_hsj.zip", zipped(members))
    assert len(psiz.datasets.load("ilsvrc2012_val_hsj")[0]) == 2
    obs, catalog = psiz.datasets.load("ilsvrc2012_val_hsj", part="test")
    assert (obs.stimulus_set.tolist(), catalog.labels[0]) == ([[1, 0, 2]], "/a.jpg")


def test_unknown_names_and_parts():
    with pytest.raises(ValueError, match=r"'birds'.*'birds-16'"):
        psiz.datasets.load("birds")
    with pytest.raises(ValueError, match="no parts"):
        psiz.datasets.load("simulated-colors", part="test")
    with pytest.raises(ValueError, match="'train', 'test'; got 'dev'"):
        psiz.datasets.load("material", part="dev")
