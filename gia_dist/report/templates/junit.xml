<?xml version="1.0" encoding="utf-8"?>
{% set elements = {"changed": "failure", "inconclusive": "failure", "error": "error"} %}
{% macro counts() %}
tests="{{ result.games | length }}" failures="{{ result.counts.get('changed', 0) + result.counts.get('inconclusive', 0) }}" errors="{{ result.counts.get('error', 0) }}" skipped="0"
{%- endmacro %}
<testsuites {{ counts() }}>
<testsuite name="gia catalogue" {{ counts() }}>
{% for name, game in result.games.items() %}
{% set text = game.verdict ~ (" (%s)" % game.reason if game.reason else "") ~ ": " ~ game.message %}
<testcase classname="gia" name="{{ name }}" time="{{ '%.3f' % (game.seconds or 0) }}">
{% if game.verdict in elements %}
<{{ elements[game.verdict] }} type="{{ game.verdict }}" message="{{ text }}">{{ text }}</{{ elements[game.verdict] }}>
{% endif %}
<system-out>{{ text }}</system-out>
</testcase>
{% endfor %}
</testsuite>
</testsuites>
