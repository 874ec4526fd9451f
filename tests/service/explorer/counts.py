"""Follows each count that is a link, and compares it with the list at its end.

The whole of a running service: `python -m tests.service.explorer.counts URL`.
"""

import random
import re
import sys
from html.parser import HTMLParser
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit
from xml.etree.ElementTree import TreeBuilder

import httpx

from computekg.ontology.kinds import FACILITY_KINDS
from computekg.service.explorer.routes import PAGES
from tests.service.explorer.pages import reported, with_progress

_VOID = ("input", "meta", "link", "img", "br", "hr")
_LISTS = (
    *("/facilities", "/totals", "/quality", "/impact", "/chokepoints"),
    *("/dependencies", "/components", "/services", "/query"),
)
_NUMBER = "([0-9][0-9,]*)"
_IN_A_LINK = re.compile(rf"^(?:List all |All )?{_NUMBER}(?: [^%]*)?$|\({_NUMBER}\)")
_FACILITIES = re.compile(rf"{_NUMBER} (cluster|site|HPC system)s?")
_COUNT_HEADINGS = ("Facilities", "Facilities affected")
# Parsing is most of a crawl's cost. No count is in these, and no list's size in a row other than the total.
_IDLE = re.compile(r"<(svg|select|footer)\b.*?</\1>|<nav aria-label=.Sections.*?</nav>", re.DOTALL)
_PLAIN_ROWS = re.compile(r"<tr>\s*<td.*?</tr>", re.DOTALL)
_GROUPINGS = ("country", "owner", "user", "sector", "certainty", "status", "accelerator", "vendor")
_FILTERS = (
    *("", "&as_of=2024", "&current=any", "&country=US", "&owner=Microsoft", "&owner=OpenAI", "&status=planned"),
    *("&accelerator=A100", "&min_power_mw=900", "&user=OpenAI&confidence=confident"),
)


class Count(NamedTuple):
    page: str
    number: int
    href: str
    is_part: bool = False
    """Whether the link says that its list has others too."""
    of_facilities: bool = False

    @property
    def sort(self):
        """Links of one sort are made by the same line of a template."""
        target = urlsplit(self.href)
        names = (name + value.partition(":")[0] * (name == "in_total") for name, value in parse_qsl(target.query))
        ours = sorted({name for name in names if name.startswith(("in_total", "verdict", "severity", "property"))})
        return re.split("[/?]", self.page)[1], target.path.split("/")[1], *ours


class _Tree(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self._builder = TreeBuilder()
        self.handle_data = self._builder.data
        self.feed(html)
        self.main = self._builder.close().find(".//main")

    def handle_starttag(self, tag, attrs):
        self._builder.start(tag, {name: value or "" for name, value in attrs})
        if tag in _VOID:
            self._builder.end(tag)

    def handle_endtag(self, tag):
        if tag not in _VOID:
            self._builder.end(tag)


def _text(element):
    return " ".join(" ".join(element.itertext()).split())


def _number(text):
    return int(found[1].replace(",", "")) if (found := re.match(rf"{_NUMBER}(?: |$)", text)) else None


def _with_class(element, name):
    return [own for own in element.iter() if name in own.get("class", "").split()]


def _list_links(element):
    return [link for link in element.iter("a") if urlsplit(link.get("href")).path in _LISTS]


def _count_cells(main):
    """Each row of a table that has a column of counts, with its cell in that column."""
    for table in main.iter("table"):
        headings = [_text(cell) for cell in table.findall("thead/tr/th")]
        for place in (place for place, heading in enumerate(headings) if heading in _COUNT_HEADINGS):
            yield from ((row, row[place]) for row in table.findall("tbody/tr") if len(row) == len(headings))


def _counts_in(main):
    for link in _list_links(main):
        # A name can start with a number too.
        if (found := _IN_A_LINK.search(_text(link))) and not re.search("example=|in_total=.*%3A", link.get("href")):
            yield _number(found[1] or found[2]), link
        elif _text(link).split(" ")[0].replace(",", "").isdigit() and link in _in_sentences(main):
            yield _number(_text(link)), link
    for row, cell in _count_cells(main):
        yield from ((_number(_text(cell)), link) for link in _list_links(row[0]))
    for tile in _with_class(main, "tile"):
        for label, big in zip(_with_class(tile, "label"), _with_class(tile, "big"), strict=False):
            yield from ((_number(_text(big)), link) for link in _list_links(label) if not len(big))
    for item in (item for tree in _with_class(main, "tree") for item in tree.iter() if len(item) > 1):
        if item[0].get("href", "").startswith("/terms/") and item[1].tag == "small":
            yield _number(_text(item[1])), item[0]


def _in_sentences(main):
    return [link for paragraph in main.iter("p") for link in paragraph.iter("a")]


def _sizes(main, of_facilities):
    """What a page says that it lists: its rows, its total, or the part of its rows that a total counts."""
    if of_facilities and (whole := main.find(".//*[@id='whole']")) is not None:
        return {_number(_text(whole))}  # The rows are suppliers, and this is what their shares are of.
    pagers = (re.search(rf"(?:of |^){_NUMBER}(?: |$)", _text(pager[0])) for pager in _with_class(main, "pager"))
    sizes = {_number(found[1]) for found in pagers if found}
    sizes |= {_number(_text(cell)) for row, cell in _count_cells(main) if row.get("class") == "total"}
    sizes |= {_number(_text(heading)) for heading in main.iter("h2") if "instance" in _text(heading)}
    for reason in main.findall(".//p[@id='counted']"):
        if "Left out" in _text(reason):
            sizes.add(next((_number(_text(link)) for link in reason.iter("a")), 0))
    return sizes or {0}


class Crawl:
    def __init__(self, client):
        self._client = client

    def _main(self, address, rows=True):
        response = self._client.get(address, headers={"accept": "text/html"})
        html = _IDLE.sub("", response.text if rows else _PLAIN_ROWS.sub("", response.text))
        return _Tree(html).main if response.status_code == 200 else None

    def pages(self, most=None, seed=0):
        """Every page, and the totals, lists and entities; with `most`, a sample of each."""
        chance = random.Random(seed)
        asked = [f"kind={kind}{more}" for kind in FACILITY_KINDS for more in _FILTERS]
        several = [
            *([f"/totals?by={by}&{one}" for one in asked] for by in _GROUPINGS),
            *([f"{path}?{one}" for one in asked] for path in ("/facilities", "/chokepoints")),
            [f"/impact?id=tsmc&kind={kind}&verdict={v}" for kind in FACILITY_KINDS for v in ("affected", "unknown")],
            [f"/quality?kind={kind}&current={now}" for kind in FACILITY_KINDS for now in ("true", "false")],
            *(self._entities(kind) for kind in ("organization", "country", "buildout", "accelerator", "input", "site")),
        ]
        chosen = (each if most is None else chance.sample(each, min(most, len(each))) for each in several)
        return [*(path for path in PAGES if "{" not in path), *(page for each in chosen for page in each)]

    def _entities(self, kind):
        query = f'SELECT ?id {{ ?s ckg:kind "{kind}" ; ckg:id ?id }} ORDER BY ?id'
        ids = self._client.get("/sparql", params={"query": query, "format": "csv"}).text.split()[1:]
        return [f"/id/{entity_id}" for entity_id in ids]

    def counts(self, pages):
        mains = ((page, self._main(page)) for page in pages)
        links = ((page, n, link) for page, main in mains if main is not None for n, link in _counts_in(main))
        found = (
            Count(page, n, link.get("href"), "with its other" in _text(link), bool(_FACILITIES.fullmatch(_text(link))))
            for page, n, link in links
        )
        return list({count[1:]: count for count in found if count.number is not None}.values())

    def fault(self, count):
        """None if it leads to a list of that size, or to one that says why it has another."""
        main = self._main(count.href, rows=False)
        if main is None:
            return f"{count} leads to an error"
        sizes = _sizes(main, count.of_facilities)
        is_right = count.number in sizes or (count.is_part and count.number < max(sizes))
        return None if is_right else f"{count} leads to {sizes}"


if __name__ == "__main__":
    with httpx.Client(base_url=sys.argv[1], timeout=120, follow_redirects=True) as service:
        crawl = Crawl(service)
        everywhere = crawl.pages()
        every = crawl.counts(with_progress(everywhere, "pages"))
        wrong = reported(map(crawl.fault, with_progress(every, "counts")))
    print(f"{wrong:,} of {len(every):,} counts on {len(everywhere):,} pages are wrong.")
    sys.exit(bool(wrong))
