import pytest
from samples import cut

from stream_detect._editing.relabelling import LIMIT, DeclarationCorrector, false_label


def corrected(text, size, name="file", content_type=None):
    corrector = DeclarationCorrector(name, content_type)
    pieces = [*map(corrector.feed, cut(text.encode(), size)), corrector.feed(b"", final=True)]
    return b"".join(pieces).decode()


@pytest.mark.parametrize("size", [1, 7, 1000])
@pytest.mark.parametrize(
    "document",
    [
        '<?xml version="1.0" encoding="LABEL"?><a>Привет</a>',
        "\r\n<?xml version='1.0'\n encoding = 'LABEL' standalone='yes'?>",
        '<?xml version="1.0" encoding="LABEL"?><html><meta charset="LABEL"/></html>',
        "<!DOCTYPE html><title>a > b</title><META CHARSET=LABEL><p>charset=koi8-r",
        '<html><meta http-equiv="Content-Type" content="text/html; charset=LABEL">',
        "<html><meta content='text/html;charset=LABEL' http-equiv=content-type>",
        '<html><meta id="a>b" charset="LABEL"><meta charset=\'LABEL\'>',
        '<html><!-- <meta charset="koi8-r"> --><meta charset="LABEL">',
        '<html><script>s = "<meta charset=koi8-r>"</script><meta charset="LABEL">',
        '@charset "LABEL";\na::after { content: "→" }',
        "# coding: LABEL",
        "#!/usr/bin/python\r\n# -*- coding: LABEL -*-\r\n# coding: koi8-r\r\n",
        ";;; init.el --- settings  -*- lexical-binding: t; coding: LABEL; -*-\n",
        "/* -*- coding: LABEL-unix -*- */\n",
        '#!/bin/sh\n.\\" -*- mode: nroff; coding: LABEL -*-\n',
        "// vim: ts=4 fenc=LABEL\n",
        "#!/usr/bin/env ruby\n# encoding: LABEL\n",
        'msgid ""\nmsgstr "Content-Type: text/plain; charset=LABEL\\n"\n',
        'msgid ""\nmsgstr ""\n"Language: ru\\nContent-type: text/plain; charset=LABEL\\n"\n',
        "<?php $a = '?>'; // it's over ?><meta charset=LABEL>",
        "<html><title>Don't</title><a title=don't><meta charset=LABEL>",
        "\n# vim: set fileencoding=LABEL :\n",
        "# -*- coding: LABEL-dos -*-\n",
        '# A note\nmsgid ""\nmsgstr ""\n"Language: ru\\n"\n'
        '"Content-Type: text/plain; charset=LABEL\\n"',
        'msgid ""\r\nmsgstr ""\r\n"Content-Type: text/plain; charset=LABEL\\n"\r\n',
    ],
)
def test_a_declaration_comes_to_say_utf8(document, size):
    before = document.replace("LABEL", "Windows-1251")
    assert corrected(before, size) == document.replace("LABEL", "utf-8")
    start, end = false_label(before.encode(), "file", is_ascii=False)
    assert before.encode()[start:end] == b"Windows-1251"


@pytest.mark.parametrize("size", [1, 1000])
@pytest.mark.parametrize(
    "text",
    [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<?xml version="1.0"?><a encoding="koi8-r"><![CDATA[<meta charset="koi8-r">]]></a>',
        '<html><meta name="description" content="Why charset=koi8-r fails">',
        '<html><meta data-charset="koi8-r"><metadata charset="koi8-r">',
        '<alice> try <meta charset="koi8-r">',
        'The page had <?xml version="1.0" encoding="koi8-r"?>',
        "<?php echo '<meta charset=\"koi8-r\">'; ?>",
        '<?php echo "<?xml version=\'1.0\'?>", "<meta charset=koi8-r>";',
        "<?php echo <<<PAGE\n?> <meta charset=koi8-r>\nPAGE;\n",
        '<html><% Response.Write "<meta charset=koi8-r>" %>',
        '<html><input value="<meta charset=koi8-r>">',
        '<?xml version="1.0"?><xsl:stylesheet><meta charset="koi8-r"/>',
        "# output_encoding: cp1251\n",
        "#!/usr/bin/python\n# output_encoding: cp1251\n",
        "#encoding=cp1251\n",
        'HEADER = "# -*- coding: cp1251 -*-"\n',
        "# -*- coding: binary -*-\n",
        "# -*- coding: utf-8-auto -*-\n",
        "# Transfer encoding: chunked\n",
        "import os\n# coding: koi8-r\n",
        "#\n#\n# coding: koi8-r\n",
    ],
)
def test_anything_else_is_left_alone(text, size):
    assert corrected(text, size) == text
    assert false_label(text.encode(), "file", is_ascii=False) is None


@pytest.mark.parametrize("label", ["iso-latin-1", "iso-latin-2-dos", "cyrillic-koi8", "latin_1"])
def test_the_names_of_emacs_and_python_are_known(label):
    assert corrected(f"# coding: {label}\n", 1).startswith("# coding: utf-8")


def test_a_name_says_whose_rules_hold():
    comment = "# This file uses the following encoding: koi8-r\n"
    assert corrected(comment, 5, name="a.py") == comment.replace("koi8-r", "utf-8")
    assert corrected(comment, 5, name="a.yaml") == comment
    readme = '<p align="center">\n\n```\n<meta charset="koi8-r">\n```\n'
    assert corrected(readme, 5, name="README.md") == readme


def test_a_name_or_a_header_can_say_that_it_is_html():
    page = '{% block head %}<meta charset="koi8-r">'
    assert corrected(page, 5) == page
    assert corrected(page, 5, name="BASE.HTML") == page.replace("koi8-r", "utf-8")
    assert corrected(page, 5, content_type="text/html") == page.replace("koi8-r", "utf-8")


def test_only_a_cut_label_is_held_back():
    corrector = DeclarationCorrector("-", None)
    assert corrector.feed(b'<html><meta charset="koi') == b'<html><meta charset="'
    assert corrector.feed(b'8-r"><p>unfini') == b'utf-8"><p>unfini'


@pytest.mark.parametrize("shift", range(-8, 2))
def test_a_label_across_the_limit_is_never_corrected_in_part(shift):
    page = "<html>".ljust(LIMIT + shift - 14) + "<meta charset=koi8-r>" + "text " * 9
    assert corrected(page, 1 << 20) in (page, page.replace("koi8-r", "utf-8"))
    assert corrected(page, LIMIT // 2 - 1) == corrected(page, 1 << 20)


@pytest.mark.parametrize("attribute", ["charset", "content"])
def test_a_long_run_of_spaces_does_not_hang_it(attribute):
    page = f"<html><meta {attribute}=".ljust(LIMIT - 30) + "><meta charset=koi8-r>"
    assert corrected(page, LIMIT) == page.replace("koi8-r", "utf-8")
