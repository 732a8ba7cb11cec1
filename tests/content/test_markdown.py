import random

import pytest

from tests.support.comparing import read
from watcher.content import markdown as module
from watcher.content.markdown import document_markdown


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<p>Call 555-0100 (9.30 to 5) & ask_us.", "Call 555-0100 (9.30 to 5) & ask_us."),
        ("<p>&lt;script&gt; [a](b) *c*", r"\<script> \[a\](b) \*c\*"),
        ("<p><b>a</b> &lt;i&gt; &amp;lt;", r"**a** \<i> \&lt;"),
        ("<p># one<p>1. two<p>- three<p>---", "\\# one\n\n1\\. two\n\n\\- three\n\n\\---"),
        ("<h2>Fees</h2><ul><li>a<li><i>b</i></ul>", "## Fees\n\n- a\n- *b*"),
        ("<p><a href='a (1).pdf'>x]</a>", r"[x\]](https://example.edu/dept/a%20%281%29.pdf)"),
        ("<p><a href='javascript:go()'>Go</a>", "Go"),
        ("<p>New!<a href=/a>a</a>", "New! [a](https://example.edu/a)"),
        ("<p><img src=/m.png alt='A [map]'>", r"![A \[map\]](https://example.edu/m.png)"),
        ("<pre>  a\n```\nb</pre>", "````\n  a\n```\nb\n````"),
        ("<p>a\x1b[31m", r"a\[31m"),
        ("<nav><a href=/>Home</a></nav><p>Text", "Text"),
        (
            "<table><tr><th>A<th>B<tr><td>x|y<td><b>1</b></table>",
            "| A | B |\n| --- | --- |\n| x\\|y | **1** |",
        ),
    ],
)
def test_a_page_as_markdown(html, markdown):
    assert document_markdown(read(html)) == markdown


def test_tidy_spans_are_written_as_the_converter_writes_them():
    choose = random.Random(1)
    pieces = [*"aab1 _!*`~[\n#;", "&amp;", "&nbsp;", "&lt;"]
    wrappers = [f"<{tag}>%s</{tag}>" for tag in ("a", "b", "i", "del", "code")]
    wrappers += ['<a href="https://e.org/?a&amp;b#c">%s</a>', "%s", "%s"]

    def span():
        text = "".join(choose.choices(pieces, k=choose.randrange(4)))
        for wrapper in choose.choices(wrappers, k=choose.randrange(3)):
            text = wrapper % text
        return text

    samples = (span() + span() + span() for _ in range(3000))
    tidy = {html: text for html in samples if "<" in html and (text := module._tidy_markdown(html))}
    assert len(tidy) > 200
    for html, text in tidy.items():
        assert text.split() == module._converter().convert(html).split(), html
