"""A real SPARQL engine on loopback, which holds the same items as a dump."""

import json
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs

from pyoxigraph import Literal, NamedNode, Quad, QueryResultsFormat, Store

from support.server import ScriptedServer

ENTITY = "http://www.wikidata.org/entity/"
TEXTS = {
    "labels": "http://www.w3.org/2000/01/rdf-schema#label",
    "descriptions": "http://schema.org/description",
    "aliases": "http://www.w3.org/2004/02/skos/core#altLabel",
}
SUBCLASS_OF = NamedNode("http://www.wikidata.org/prop/direct/P279")


def triples(entity):
    """Wikibase's RDF mapping, with things that a query must pass over."""
    for field, predicate in TEXTS.items():
        yield NamedNode(predicate), Literal("aĵo", language="eo")
        for language, terms in (entity.get(field) or {}).items():
            for term in terms if isinstance(terms, list) else [terms]:
                yield NamedNode(predicate), Literal(term["value"], language=language)
    yield (
        NamedNode("http://wikiba.se/ontology#sitelinks"),
        Literal(len(entity.get("sitelinks", ()))),
    )
    yield SUBCLASS_OF, NamedNode("http://www.wikidata.org/.well-known/genid/abc")
    for statement in (entity.get("claims") or {}).get("P279", []):
        parent = statement["mainsnak"]["datavalue"]["value"]["numeric-id"]
        yield SUBCLASS_OF, NamedNode(f"{ENTITY}Q{parent}")


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        service = self.server
        (query,) = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())["query"]
        service.requests.append(query)
        body = service.store.query(query).serialize(format=QueryResultsFormat.JSON)
        status, body = service.script(query, body)
        self.send_response(status)
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


class QueryService(ScriptedServer):
    def __init__(self, dump):
        super().__init__(handler=Endpoint)
        self.script = lambda query, body: (200, body)
        self.load(dump)

    def load(self, dump):
        self.store = Store()
        self.store.extend(
            Quad(NamedNode(ENTITY + entity["id"]), *triple)
            for entity in json.loads(dump)
            for triple in triples(entity)
        )
