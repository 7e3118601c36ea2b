"""Web pages and books: what a reader sees is kept, and what they skip is not."""

import io
import random
import zipfile

import pytest

from ngm_core.documents.blocks import Link
from ngm_core.documents.markup.epub import read_epub
from ngm_core.documents.markup.html import html_blocks, read_html

STORY = "<h1>Moorings</h1><p>Berths are let by the month.</p>"
STORY_TEXTS = ["Moorings", "Berths are let by the month."]
MENU = '<ul><li><a href="/">Start</a><li><a href="/shop">Shop</a><li><a href="/about">About us</a></ul>'
SQUARE = "<math><semantics><msup><mi>r</mi><mn>2</mn></msup><annotation>r^{2}</annotation></semantics></math>"


def texts(page):
    return [block.text for block in read_html(page.encode()).blocks]


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        ("Dogs are <del>not</del> <s>never</s> allowed.", "Dogs are allowed."),
        ('Pay <span style="text-decoration: line-through">40</span> 30.', "Pay 30."),
        ("<style>.c2{text-decoration:line-through}</style>Pay <span class=c2>40</span> 30.", "Pay 30."),
        ("<s><p>Closed.</p></s><p>Open.", "Open."),
        ("<style>.c1{vertical-align:super}</style>10<span class=c1>5</span> m", "10^5 m"),
        ("10<sup>5</sup> of H<sub>2</sub>O on the 3<sup>rd</sup>", "10^5 of H2O on the 3rd"),
        ("Add 3<sup>1</sup>/<sub>2</sub> cups", "Add 3 1/2 cups"),
        ('It cost 40<sup><a href="#n2">2</a></sup>.', "It cost 40 [2]."),
        ('It cost 40<a href="#n2"><sup>[2]</sup></a>.', "It cost 40 [2]."),
        ("<math><mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><mn>2</mn></mfrac></math>", "(a + 1)/2"),
        (f"<span class=katex-mathml>{SQUARE}</span><span class=katex-html>r2</span>", "r^2"),
        (f"<mjx-container class=MathJax><mjx-math>r2</mjx-math>{SQUARE}</mjx-container>", "r^2"),
        ('<span class=MathJax><nobr>r2</nobr></span><script type="math/tex">r^2</script>', "r^2"),
        ("<ruby>港<rp>(</rp><rt>みなと</rt><rp>)</rp></ruby>", "港(みなと)"),
        ("Quay 4<br>55 Dock Road", "Quay 4\n55 Dock Road"),
        ("Run <code>ls <b>-l</b> </code>now", "Run `ls -l` now"),
        ('<div class="flex"><span>12</span><span>30</span></div>', "12 30"),
        ('<label>Berth</label><input value="14"><input type=hidden value=t><input type=password value=p>', "Berth 14"),
        ("Size <select><option>Small<option selected>Large</select>", "Size Large"),
        ("<input type=checkbox checked>Power <input type=checkbox>Water", "[x] Power [ ] Water"),
        ("Remarks <textarea>Keel is bent</textarea><button type=submit>Go</button>", "Remarks Keel is bent"),
        ('<p hidden>A</p><p style="DISPLAY: none">B</p><p class=d-none>C</p><template>D</template>E', "E"),
        ('<p class="hidden md:block">Wide</p>', "Wide"),
        ("<style>@media print{.x{display:none}}</style><p class=x>Seen</p>", "Seen"),
        ("<style>.x{display:none}.x.on{display:block}</style><p class=x>Opens</p>", "Opens"),
        ("<details><summary>Refunds?</summary><p>In a week.</p></details>", "Refunds? In a week."),
        ("<dl><dt>Draught<dt>Draft<dd>Depth of a hull.</dl>", "Draught, Draft: Depth of a hull."),
        ("<pre><code class=language-sh>a\n  b<button>Copy</button></code></pre>", "```sh\na\n  b\n```"),
        ('<head><title/><script src="a.js"/></head><p>Tide<a id="t"/>s</p>', "Tides"),
    ],
)
def test_text_is_read_as_shown(page, shown):
    assert texts(page) == [shown]


def test_panels_that_a_control_opens_are_kept():
    page = (
        '<h3><button aria-expanded="false">Is there fuel?</button></h3><div hidden>Diesel only.</div>'
        '<button aria-controls="w">Water</button><div id="w" style="display:none">At each berth.</div>'
        "<p hidden>Old price.</p>"
        '<div role=tablist><button role=tab aria-controls="m">Month</button>'
        '<button role=tab aria-controls="y">Year</button></div><div id="m">90</div><div id="y" hidden>900</div>'
    )
    assert texts(page) == ["Is there fuel?", "Diesel only.", "Water", "At each berth.", "Month: 90", "Year: 900"]


@pytest.mark.parametrize(
    "page",
    [
        f"<header><h1>Harbour Trust</h1>{MENU}</header><main>{STORY}</main><footer>Registered charity.</footer>",
        f'<a href="#c">Skip to content</a><div id="header">Harbour Trust{MENU}</div>{STORY}',
        f'{MENU}{STORY}<div class="footer">© Harbour Trust</div>',
        f'<p><a href="/">Start</a> &gt; <a href="/b">Boats</a> &gt; Moorings</p>{STORY}',
        f'{STORY}<div class="sidebar"><h3>More</h3>{MENU}</div>',
        f'{STORY}<table><tr><td><a href="a">Prev</a><td><a href="u">Up</a><td><a href="b">Next</a>'
        "<tr><td>Fuel<td><td>Cranes</table>",
        f'{STORY}<p>Next: <a href="b">Cranes</a>, Previous: <a href="a">Fuel</a></p>',
        f'{STORY}<h2>Contents</h2><ol><li><a href="#a">One</a><li><a href="#b">Two</a><li><a href="#c">Six</a></ol>',
        f'<div class="cookie-bar"><p>We use cookies.</p></div>{STORY}',
        f"<div>{STORY}<div><p>This site sets cookies.</p><button>Accept all</button></div></div>",
        f'{STORY}<div class="share-buttons">Share: <a href="x">Mail</a></div><p><a href="#top">Back to top</a></p>',
        f'{STORY}<div class="share"><span>Share this</span><button>Facebook</button><button>X</button></div>',
        STORY.replace("</h1>", '<a class="headerlink" href="#m">¶</a></h1>'),
        f"<table><tr><td>{MENU}<td>{STORY}</table>",
        f"<form>{STORY}</form>",
        f'<div><h1><a href="/">Harbour Trust</a></h1></div>{STORY}',
        f'<div class="page has-sidebar nav-open">{STORY}</div>',
        f"<nav>{STORY}",
        f'<div id="app" hidden>{STORY}</div>',
    ],
)
def test_only_the_furniture_goes(page):
    converted = read_html(page.encode())
    assert ([block.text for block in converted.blocks], converted.title) == (STORY_TEXTS, "Moorings")


@pytest.mark.parametrize(
    ("page", "kept"),
    [
        ("<article><header><h1>Gale</h1><p>Issued at noon</p></header><p>Stay in.</p></article>", "Issued at noon"),
        ("<header><h1>Gale</h1><p>Issued at noon</p></header><p>Stay in.</p>", "Issued at noon"),
        ("<article><h1>Gale</h1><footer>Corrected on Monday</footer></article>", "Corrected on Monday"),
        ('<h1>Policy</h1><section id="cookies"><p>We use cookies for a year.</p></section>', "We use cookies for"),
        ('<div class="cookie-notice"><h1>Cookies</h1><p>They last a year.</p><button>OK</button></div>', "a year"),
        ('<h1>Baking</h1><div class="cookie-recipe"><p>Bake the cookies.</p><button>Print</button></div>', "Bake"),
        ("<div><h2>Cookies</h2><p>Our cookies last a year.</p><button>Accept</button></div>", "a year"),
        (f"<h1>Useful links</h1>{MENU}", "About us"),
        (MENU, "About us"),
        ('<div class="header">Invoice 4471</div><h1>Due</h1><div class="footer">Pay in May.</div>', "4471 Due Pay in"),
        ('<h1>Stock</h1><div class="share-price">Share price 41 <a href="c">Chart</a></div>', "41"),
        ('<h1>Cafe</h1><ul class="menu"><li>Soup, 4<li><a href="/pie">Pie</a>, 6</ul>', "Pie, 6"),
        (f'<main>{STORY}</main><aside class="sidebar"><p>The office shuts at five.</p></aside>', "shuts at five"),
        (f'{STORY}<div class="nav-note"><p>Buoy 4 is <a href="b">unlit</a> this week.</p></div>', "unlit"),
        (f"{STORY}<p>These berths have no power:</p><ul>{'<li><a href="#a">North</a>' * 3}</ul>", "North"),
        (f"{STORY}<div><header>Plan A</header><footer>9 a day</footer></div><div><footer>8</footer></div>", "9 a"),
    ],
)
def test_content_that_resembles_furniture_stays(page, kept):
    assert kept in " ".join(texts(page))


def test_a_fragment_loses_nothing_to_guessing():
    assert [block.text for block in html_blocks("<p>Yes.</p><footer>© Sales</footer>")] == ["Yes.", "© Sales"]


def test_lists_are_numbered_as_shown():
    page = (
        "<ol start=7><li>A<ol type=a><li>B<li value=5>C</ol><li><del>D</del><li>E<ul><li>F</ul></ol>"
        '<ol reversed style="list-style-type: upper-roman"><li>G<li>H</ol>'
    )
    assert texts(page) == ["7. A", "  a. B", "  e. C", "9. E", "  - F", "II. G", "I. H"]


@pytest.mark.parametrize(
    ("rows", "shown"),
    [
        (
            "<caption>Fees</caption><tr><th rowspan=2>Boat<th colspan=2>Fee<tr><th>Day<th>Week"
            "<tr><td rowspan=2>Yawl<td>4<td>20<tr><td><s>9</s><td>25",
            ["Fees", "Boat: Yawl; Fee Day: 4; Fee Week: 20", "Boat: Yawl; Fee Week: 25"],
        ),
        ("<tr><td><b>Boat</b><td><b>Port</b><tr><td>Yawl<td>Hull", ["Boat: Yawl; Port: Hull"]),
        ('<tr><th>Berth<th>Power<tr><td>North<td><svg aria-label="No"></svg>', ["Berth: North; Power: No"]),
        ("<tr><th>Boat<td>Yawl<tr><th>Port<td>Hull", ["Boat: Yawl", "Port: Hull"]),
        (
            "<tfoot><tr><td>All<td>9</tfoot><thead><tr><td>Boat<td>Fee</thead><tr><td>Yawl<td>4<br>5",
            ["Boat: Yawl; Fee: 4, 5", "Boat: All; Fee: 9"],
        ),
        (
            "<tr><th>Port<th>Fees<tr><td>Hull<td><table><tr><th>Day<th>Week<tr><td>4<td>20</table>",
            ["Port: Hull; Fees: (Day: 4; Week: 20)"],
        ),
        ("<tr><td>News<td><h2>Gale</h2><p>Stay in.<tr><td>A<td>B", ["News", "Gale", "Stay in.", "A", "B"]),
        ("<tr><th>A<th>B<tr><td rowspan=1000000>x<td colspan=1000000>y", ["A: x; B: y"]),
    ],
)
def test_tables(rows, shown):
    assert texts(f"<table>{rows}</table>") == shown


def test_a_reference_page_and_its_boxes():
    converted = read_html(
        b'<title>Manual</title><div class="refentry" id="MOOR"><h2><span class="refentrytitle">MOOR</span></h2>'
        b'<div id="USE"><h2>Use</h2><div class="tip" id="t"><h3 class="title">Tip</h3><p>Go slowly.</p></div>'
        b'<p id="p">See <a href="cast.html#off"><code>CAST</code></a>.</p>'
        b'<dl><dt id="FAST">fast<dd><p>Tied.<p>Or quick.</dl></div></div>'
    )
    assert (converted.title, converted.fallback_title) == ("MOOR", "Manual")
    assert [(block.text, block.level, block.anchors, block.context) for block in converted.blocks] == [
        ("MOOR", 1, ("MOOR",), ""),
        ("Use", 2, ("USE",), ""),
        ("Tip: Go slowly.", 0, (), ""),
        ("See `CAST`.", 0, (), ""),
        ("fast: Tied.", 0, ("FAST",), ""),
        ("Or quick.", 0, (), "fast"),
    ]
    assert converted.blocks[3].links == (Link("`CAST`", "cast.html#off"),)


@pytest.mark.parametrize("tag", ["<font size=2>", "<div>", "<p><font id={}>", "<ul><li>", "<table><tr><td>"])
def test_unclosed_tags_lose_no_text(tag):
    page = "".join(f"{tag.format(number)}Line {number}.<br>" for number in range(2500))
    assert " ".join(texts(page)).count("Line") == 2500


def test_any_nesting_keeps_every_visible_word_once_and_in_order():
    rng = random.Random(0)
    tags = ["p", "div", "b", "ul", "ol", "li", "dl", "dt", "dd", "h2", "blockquote", "details", "summary", "code"]
    tags += ["pre", "span", "sup", "section", "aside", "br"]
    for _ in range(300):
        words = [f"w{number}x" for number in range(25)]
        page = "".join(f"<{rng.choice(['', '', '/'])}{rng.choice(tags)}> {word} " for word in words)
        text = " ".join(block.text for block in html_blocks(page))
        assert [text.count(word) for word in words] == [1] * len(words), page
        assert sorted(words, key=text.index) == words, page


def book(encrypted=""):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        archive.writestr("META-INF/container.xml", '<container><rootfile full-path="b/a.opf"/></container>')
        archive.writestr(
            "b/a.opf",
            '<package xmlns="opf" xmlns:dc="dc"><dc:title>Tides</dc:title><item id="2" href="two.xhtml"/>'
            '<item id="n" href="nav.xhtml" properties="nav"/><item id="1" href="o%20ne.xhtml"/><item id="3" href="x"/>'
            '<itemref idref="n"/><itemref idref="1"/><itemref idref="2"/><itemref idref="3"/></package>',
        )
        archive.writestr("b/nav.xhtml", "<p>Contents</p>")
        archive.writestr("b/o ne.xhtml", '<header><h1>Ebb</h1></header><p>See <a href="two.xhtml#f">Flood</a>.</p>')
        archive.writestr("b/two.xhtml", '<title/><h1 id="f">Flood</h1>')
        archive.writestr("META-INF/encryption.xml", f'<encryption><CipherReference URI="{encrypted}"/></encryption>')
    return out.getvalue()


def test_a_book_is_read_in_the_order_of_its_spine():
    converted = read_epub(book(encrypted="b/font.otf"))
    assert [block.text for block in converted.blocks] == ["Ebb", "See Flood.", "Flood"]
    assert (converted.title, converted.left_out) == ("Tides", ["missing chapter"])
    assert converted.blocks[1].links == (Link("Flood", "#f"),)
    with pytest.raises(ValueError, match="encrypted"):
        read_epub(book(encrypted="b/two.xhtml"))
