"""An invented estate, and ways to read the explorer's pages without a browser."""

import sys
import time
from html.parser import HTMLParser

HOSTILE = """<img src=x onerror=alert(1)></title></svg><script>alert("2")</script> & 'co'"""
CROWD = 300

ESTATE = "\n".join(
    [
        "name,kind,country,owner,accelerator,gpu_count,power_mw,operational_since,part_of",
        '"{0}",cluster,GB,"{0} Ltd",NVIDIA B200,1234,2.5,2024-03-01,'.format(HOSTILE.replace('"', '""')),
        "Twin,cluster,FR,Acme,,,,,",
        "Twin,site,FR,Acme,,,7,,",
        "Hive,site,NO,Acme,,,90,2022-01-01,",
        *(f"Cell {n},cluster,NO,Acme,NVIDIA H200,{n + 1},0.1,{2020 + n % 5}-06-01," for n in range(CROWD)),
        *(f"Hall {n},site,NO,Acme,,,1,,Hive" for n in range(40)),
    ]
)
ADDITIONS = """
@prefix ckg: <https://w3id.org/computekg/ontology#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix ex: <https://example.org/estate#> .

ex:Barge a owl:Class ; rdfs:subClassOf ckg:Site ; rdfs:label "Barge <b>" ; rdfs:comment "A site that floats." .
ex:Raft a owl:Class ; owl:equivalentClass ex:Float .
ex:Float a owl:Class .
ex:ark a ex:Barge ; rdfs:label "Ark" ;
    ckg:sourceLink "javascript:alert(3)"^^xsd:anyURI, "https://example.org/ark"^^xsd:anyURI .
ex:ours a ckg:Accelerator ; rdfs:label "NVIDIA B200" ; ckg:tdpW 1111 .
"""


class Html(HTMLParser):
    """`.text` with its spacing collapsed, and `.elements` as (tag, attributes)."""

    def __init__(self, response):
        super().__init__()
        self.status, self.elements, self._texts = response.status_code, [], []
        assert response.headers["content-type"].startswith("text/html"), response.text
        self.feed(response.text)
        self.text = " ".join(" ".join(self._texts).split())

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))
        self._texts.append("")

    def handle_data(self, data):
        self._texts.append(data)
        if self.elements and self.lasttag == "a":
            self.elements[-1][1].setdefault("text", data.strip())

    def all(self, tag, css=None):
        found = [attributes for name, attributes in self.elements if name == tag]
        return [one for one in found if css is None or css in (one.get("class") or "").split()]

    def href(self, text):
        return next(link["href"] for link in self.all("a") if link.get("text") == text)


class Reader:
    def __init__(self, client):
        self.client = client

    def __call__(self, path, **params):
        return Html(self.client.get(path, params=params or None, headers={"accept": "text/html"}))

    def follow(self, href):
        return self.client.get(self.client.base_url.join(href))


def with_progress(items, what):
    start = told = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() > told + 30 or done == len(items):
            told = time.monotonic()
            print(f"{done:,} of {len(items):,} {what} in {told - start:.0f} s", file=sys.stderr, flush=True)


def reported(faults):
    """Prints each as it is found, and counts them."""
    count = 0
    for fault in filter(None, faults):
        print(fault, flush=True)
        count += 1
    return count
