import io
import zipfile

import pytest

from somagent.corpus.documents import paired_files, read_document
from somagent.errors import InputError

PAGE = """<html><head><meta charset="{}"><title>Größe</title><style>p {{ top: 0 }}</style></head>
<body><h1>Ein <b>Ti</b>tel</h1><script>var a = "Nein.";</script><!-- Nein. -->
<p>Eins &amp;
  zwei.<br>Drei.<p hidden>Nein.</p><table><tr><td>Links<td>Rechts</table>Schluss</body></html>"""


def paragraphs(path, *encoding):
    return [line for line in read_document(path, *encoding) if line]


def docx(body):
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        document = f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>'
        archive.writestr("word/document.xml", document)
    return content.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_html_is_read_as_a_browser_shows_it(write, encoding):
    page = write("a.html", PAGE.format(encoding).encode(encoding))
    shown = ["Größe", "Ein Titel", "Eins & zwei.", "Drei.", "Links", "Rechts", "Schluss"]
    assert paragraphs(page) == shown


def test_html_in_another_encoding_than_it_names_is_refused(write):
    assert paragraphs(write("a.htm", "<p>Größe")) == ["Größe"]
    latin = write("b.htm", "<meta charset=utf-8><p>\nGröße dazu".encode("cp1252"))
    with pytest.raises(InputError, match="b.htm, line 2: not UTF-8"):
        paragraphs(latin)
    assert paragraphs(latin, "cp1252") == ["Größe dazu"]
    assert paragraphs(write("empty.html", "")) == []


def test_docx_is_read_with_its_changes_accepted(write):
    body = (
        "<w:p><w:r><w:t>Das </w:t></w:r><w:del><w:r><w:delText>alte</w:delText></w:r></w:del>"
        "<w:ins><w:r><w:t>neue</w:t></w:r></w:ins><w:r><w:t> &lt;Haus&gt;.</w:t></w:r></w:p>"
        "<w:tbl><w:tr><w:tc><w:p><w:r><w:t>Zelle</w:t></w:r></w:p></w:tc></w:tr></w:tbl>"
    )
    assert paragraphs(write("a.docx", docx(body))) == ["Das neue <Haus>.", "Zelle"]


@pytest.mark.parametrize(("name", "advice"), [("a.docx", "not a readable docx"), ("a.pdf", "Save")])
def test_what_cannot_be_read_is_refused(write, name, advice):
    with pytest.raises(InputError, match=advice):
        read_document(write(name, "Text."))


def test_folders_are_paired_by_name(tmp_path, write):
    folders = tmp_path / "de", tmp_path / "es"
    for folder in folders:
        folder.mkdir()
    for name in ("de/1_de.txt", "de/2_de.txt", "de/.DS_Store", "es/2.es.docx", "es/1.es.html"):
        write(name, "")
    names = [(source.name, target.name) for source, target in paired_files(*folders)]
    assert names == [("1_de.txt", "1.es.html"), ("2_de.txt", "2.es.docx")]
    write("es/3.es.txt", "")
    with pytest.raises(InputError, match="3.es.txt has no counterpart"):
        paired_files(*folders)
