import pytest

from tests.support.comparing import read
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
        ("<p><a href=/a><b>b</b></a> <code>c_*</code>", "[**b**](https://example.edu/a) `c_*`"),
        ("<p><s>old</s> " + "<b><i>" * 400 + "deep", "old deep"),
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
