{# Nothing can end a CDATA section early: the title has no ">", and in the HTML all text is escaped. #}
{% import "explanations/blocks.html" as shown %}
{% macro text_with_tree(tag, tree, impurities) %}
{% set picture = tree and image(tree, impurities) %}
{% set img %}{% if tree %}<p><img src="@@PLUGINFILE@@/tree.svg" alt="{{ picture.description }}" class="img-fluid"></p>{% endif %}{% endset %}
    <{{ tag }} format="html">
      <text><![CDATA[{{ caller(img) }}]]></text>
      {% if tree %}
      <file name="tree.svg" path="/" encoding="base64">{{ picture.base64 }}</file>
      {% endif %}
    </{{ tag }}>
{% endmacro %}
<?xml version="1.0" encoding="UTF-8"?>
<quiz>
  <question type="category">
    <category><text><![CDATA[$course$/top/Treestep: {{ title | replace("/", "//") | safe }}]]></text></category>
  </question>
  {% for paper in papers %}
  <question type="cloze">
    <name><text><![CDATA[{{ title | safe }} ({{ "%03d" % loop.index }})]]></text></name>
    {% call(img) text_with_tree("questiontext", paper.tree, false) %}
<h3>{{ paper.exercise.name }}</h3>
<p>The rows are made up.</p>
{{ img }}
{{ shown.show(paper.tables, prose) }}
<ol>{% for line in paper.instructions %}<li>{{ line }}</li>{% endfor %}</ol>
<p>Type each number as a decimal. A fraction is not read.</p>
{% for question in paper.questions %}
{% if loop.changed(question.section) %}<h4>{{ question.section }}</h4>{% endif %}
<p>{{ question.label }} {{ gap(paper, question) }}</p>
{% endfor %}
    {% endcall %}
    {% call(img) text_with_tree("generalfeedback", paper.solved, true) %}
{{ shown.show(paper.solution, prose) }}
{{ img }}
    {% endcall %}
    <penalty>0</penalty>
    <hidden>0</hidden>
  </question>
  {% endfor %}
</quiz>
