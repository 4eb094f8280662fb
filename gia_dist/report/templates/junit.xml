<?xml version="1.0" encoding="utf-8"?>
{% set elements = {"changed": "failure", "error": "error", "inconclusive": "skipped"} %}
{% macro counts() %}
tests="{{ result.games | length }}" failures="{{ result.counts.get('changed', 0) }}" errors="{{ result.counts.get('error', 0) }}" skipped="{{ result.counts.get('inconclusive', 0) }}"
{%- endmacro %}
<testsuites {{ counts() }}>
<testsuite name="gia catalogue" {{ counts() }}>
{% for name, game in result.games.items() %}
<testcase classname="gia" name="{{ name }}" time="{{ '%.3f' % (game.seconds or 0) }}">
{% if game.verdict in elements %}
<{{ elements[game.verdict] }} message="{{ game.verdict }}: {{ game.message }}"/>
{% endif %}
<system-out>{{ game.verdict }}: {{ game.message }}</system-out>
</testcase>
{% endfor %}
</testsuite>
</testsuites>
