"""A loopback server that answers POST /v3/query/ as MyGene.info does, and fails on request."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import patch
from urllib.parse import parse_qs

TAXA = {"human": 9606, "mouse": 10090, "rat": 10116, "thale-cress": 3702}


def gene(entrez, symbol, taxid=9606, **fields):
    return {"_id": str(entrez), "entrezgene": str(entrez), "symbol": symbol, "taxid": taxid, **fields}


def leaves(value, path=()):
    if isinstance(value, list):
        return [leaf for item in value for leaf in leaves(item, path)]
    if isinstance(value, dict):
        keys = [path[0]] if path else value
        return [leaf for key in keys if key in value for leaf in leaves(value[key], path[1:])]
    return [] if path else [str(value)]


def terms_of(document, scope):
    if scope in ("accession", "refseq"):
        values = [value for kind in ("rna", "protein") for value in leaves(document, (scope, kind))]
        return {*values, *(value.split(".")[0] for value in values)}
    return set(leaves(document, tuple(scope.split("."))))


def project(value, paths):
    if () in paths:
        return value
    if isinstance(value, list):
        return [project(item, paths) for item in value]
    kept = {
        key: project(value[key], [p[1:] for p in paths if p[0] == key]) for key in {p[0] for p in paths} & set(value)
    }
    return {key: item for key, item in kept.items() if item != {}}


def answer(documents, form):
    species = form.get("species", "all")
    index = {}
    for document in documents:
        if species in ("all", str(document["taxid"])) or TAXA.get(species) == document["taxid"]:
            for term in {t.lower() for scope in form["scopes"].split(",") for t in terms_of(document, scope)}:
                index.setdefault(term, []).append(document)
    paths = [("_id",), *(tuple(field.split(".")) for field in form["fields"].split(","))]
    items = []
    for quoted, bare in re.findall(r'"([^"]*)"|([^\s,+|"]+)', form["q"]):
        term = quoted or bare
        hits = [{"query": term, **project(document, paths)} for document in index.get(term.lower(), [])]
        items += hits[:10] or [{"query": term, "notfound": True}]
    # Position in the answer means nothing.
    return items[::-1]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        form = {key: values[0] for key, values in parse_qs(body).items()}
        self.server.requests.append(form)
        fault = self.server.faults.pop(0) if self.server.faults else None
        if fault == "hang":
            self.server.closing.wait()
        elif fault == "disconnect":
            self.close_connection = True
        elif isinstance(fault, int):
            self.reply(fault, json.dumps({"success": False, "error": "refused"}))
        elif self.path != "/v3/query/":
            self.reply(404, "Not found")
        elif form["q"].count('"') > 2000:
            self.reply(400, json.dumps({"success": False, "error": "too many terms"}))
        else:
            items = answer(self.server.documents, form)
            bodies = {
                None: json.dumps(items),
                "partial": json.dumps(items[1:]),
                "html": "<html>Maintenance</html>",
                "error body": json.dumps({"success": False, "error": "search failed"}),
            }
            self.reply(200, bodies[fault])

    def reply(self, status, text):
        self.send_response(status)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *args):
        pass


@contextmanager
def serve(documents):
    """Yield the server: `url` selects it, `requests` records the forms, `faults` spoils the next answers."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.documents, server.requests, server.faults = documents, [], []
        server.closing = threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/v3"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            with patch("rsnr_scverse._genes.service.PAUSE_SECONDS", 0):
                yield server
        finally:
            server.closing.set()
            server.shutdown()
