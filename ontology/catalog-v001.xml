<?xml version="1.0" encoding="UTF-8" standalone="no"?>
<catalog prefer="public" xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">
    <uri name="https://w3id.org/computekg/ontology/reused" uri="reused.ttl"/>
    <uri name="https://w3id.org/computekg/ontology/infra" uri="infra.ttl"/>
    <uri name="https://w3id.org/computekg/ontology/expectations" uri="expectations.ttl"/>
    <uri name="https://w3id.org/computekg/ontology/ckg" uri="ckg.ttl"/>
    <uri name="https://w3id.org/computekg/ontology/tree" uri="tree.ttl"/>
    <uri name="https://w3id.org/computekg/ontology/domain" uri="domain.ttl"/>
    <uri name="https://w3id.org/computekg/ontology/estate" uri="estate.ttl"/>
    <uri name="https://w3id.org/computekg/ontology/figures" uri="figures.ttl"/>
    <uri name="https://w3id.org/computekg/ontology/findings" uri="findings.ttl"/>
</catalog>
