"""Queries to a server's own data, with SPARQLWrapper as the client."""

from typing import Any, cast

import httpx
from SPARQLWrapper import JSON, N3, POST, SPARQLWrapper

from computekg.sparql.query import RESULTS_JSON
from computekg.store.remote.endpoint import Budget, Endpoint, HttpResponse


class PlainEndpoint(Endpoint):
    def post(self, url: httpx.URL, form: dict[str, str], accept: str, budget: Budget) -> HttpResponse:
        client = _BoundedClient(self, url, budget)
        client.setMethod(POST)
        client.setOnlyConneg(True)
        for name, value in form.items():
            client.addParameter(name, value)
        # `setQuery` guesses the form by a pattern, and can take a word in a comment for an update.
        client.queryString = form["query"]
        client.queryType, client.returnFormat = ("SELECT", JSON) if accept == RESULTS_JSON else ("CONSTRUCT", N3)
        return cast(HttpResponse, client.query().response)


class _BoundedClient(SPARQLWrapper):
    """Its own transport has no deadline and no limit on size, and follows a redirect with the credentials."""

    def __init__(self, endpoint: Endpoint, url: httpx.URL, budget: Budget) -> None:
        super().__init__(str(url))
        self._endpoint, self._url, self._budget = endpoint, url, budget

    def _query(self) -> Any:
        request = self._createRequest()
        headers, body = dict(request.header_items()), cast(bytes, request.data)
        return self._endpoint.send("POST", self._url, self._budget, headers, body), self.returnFormat
