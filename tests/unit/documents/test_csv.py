import csv
import io
import json
import random

import pytest

from ngm_core.config import DocumentSettings
from ngm_core.documents.readers import read_part
from ngm_core.documents.sources import Part
from ngm_core.errors import InputError

BIRDS = ["Bird: Heron; Eggs: 4", "Bird: Wren; Eggs: 6"]


@pytest.fixture
def read(tmp_path):
    def read(content, name="a.csv", **settings):
        (path := tmp_path / name).write_bytes(content.encode())
        return [each for _, each in read_part(Part(path, 0, path.stat().st_size), DocumentSettings(**settings))]

    return read


def texts(documents):
    return [each.text for each in documents]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Bird,Eggs\nHeron,4\nWren,6\n", BIRDS),
        ("Bird,Eggs\r\r\nHeron,4\r\r\nWren,6\r\r\n", BIRDS),
        ("Bird,Eggs\n\nHeron,4\n,\n\nWren,6", BIRDS),
        ("Bird,Eggs\nHeron,4\nBird,Eggs\nWren,6\n", BIRDS),
        ("Nests, spring count\n\nBird,Eggs\nHeron,4\nWren,6\n", BIRDS),
        ("Nests, spring count\nBird;Eggs\nHeron;4\nWren;6\n", BIRDS),
        ("# Counted on foot, in May\nBird,Eggs\nHeron,4\nWren,6\n", BIRDS),
        ("```csv\nBird,Eggs\nHeron,4\nWren,6\n```\n", BIRDS),
        ("Bird,Eggs\nGrey\xa0heron,4\n", ["Bird: Grey heron; Eggs: 4"]),
        ("Bird,Eggs,Site\nHeron,4,\nSwift,,\n,6,Ely\n", [BIRDS[0], "Bird: Swift", "Eggs: 6; Site: Ely"]),
        ("sep=:\nBird:Eggs\nHeron:4\nWren:6\n", BIRDS),
        ('"Bird" , "Eggs"\n"Heron" , 4\n"Wren" , 6\n', BIRDS),
        ("Bird,Eggs\nHeron,4\nWren,6\n\nCounted in May.\n", [*BIRDS, "Counted in May."]),
        (
            "Bird,Eggs\nHeron,4\nWren,6\n\nMarsh,Hectares,Warden\nLow,30,Trust\n",
            [*BIRDS, "Marsh: Low; Hectares: 30; Warden: Trust"],
        ),
        ("Bird,Eggs\nHeron,4\nWren,6\n\nMarsh,Hectares\nLow,30\n", [*BIRDS, "Marsh: Low; Hectares: 30"]),
        (",Bird,Eggs\n0,Heron,4\n1,Wren,6\n", [f"0; {BIRDS[0]}", f"1; {BIRDS[1]}"]),
        (",Eggs\nHeron,4\nWren,6\n", ["Heron; Eggs: 4", "Wren; Eggs: 6"]),
        (",0,1\n0,5,7\n1,2,9\n", ["0; 0: 5; 1: 7", "1; 0: 2; 1: 9"]),
        ('"Bird","Eggs"\n"1","Heron",4\n"2","Wren",6\n', [f"1; {BIRDS[0]}", f"2; {BIRDS[1]}"]),
        ("1,Heron,4\n2,Wren,6\n", ["1; Heron; 4", "2; Wren; 6"]),
        ("1,text,Hello\n2,image,A map\n3,text,Bye\n", ["1; text; Hello", "2; image; A map", "3; text; Bye"]),
        ("n,sort,said\n1,text,Hello\n2,text,Bye\n", ["n: 1; sort: text; said: Hello", "n: 2; sort: text; said: Bye"]),
        ("who,sort\nwarden,text\nguest,image\n", ["who: warden; sort: text", "who: guest; sort: image"]),
        ("Bird,2022,2023\nHeron,4,5\n", ["Bird: Heron; 2022: 4; 2023: 5"]),
        ("Bird,Eggs\nHeron,4\nSwift,\nWren,6\n", [BIRDS[0], "Bird: Swift", BIRDS[1]]),
        ("Bird,Eggs\nHeron,4\nTit, blue,9\nWren,6\n", [BIRDS[0], "Tit; blue; 9", BIRDS[1]]),
        ("Bird,Eggs,Ring,Site\nHeron,4\nWren,6\n", BIRDS),
        (
            "Bird;Site\nTit, blue;Ely, Fens\nOwl, barn;Rye, Kent\n",
            ["Bird: Tit, blue; Site: Ely, Fens", "Bird: Owl, barn; Site: Rye, Kent"],
        ),
        ("Bird;Mass, kg\nHeron;1,5\nSwan;9,8\n", ["Bird: Heron; Mass, kg: 1,5", "Bird: Swan; Mass, kg: 9,8"]),
        ("Bird,Foods\nHeron,fish|frogs|voles\n", ["Bird: Heron; Foods: fish|frogs|voles"]),
        ("text\nTall, grey\nSmall, brown\n", ["Tall, grey", "Small, brown"]),
        ("review\nTall, grey.\nSmall.\n", ["review: Tall, grey.", "review: Small."]),
        ('id,text\n1,"Say \\"kraak\\", twice"\n', ['Say "kraak", twice']),
        ('id,text\n1,"Tall\n2,Small\n3,"Shy"\n', ['"Tall', "Small", "Shy"]),
        ('id\ttext\n1\t"Tall\n2\tSmall\n3\tEgg of 2"\n', ['"Tall', "Small", 'Egg of 2"']),
        ('id\ttext\n1\t"Kraak," it says.\n2\t"Two\nlines"\n', ['"Kraak," it says.', "Two\nlines"]),
        ("id,text\n1,Tall\n2,Small\n\nx9,Shy\n10,Loud\n", ["Tall", "Small", "Shy", "Loud"]),
    ],
)
def test_tables_as_people_and_programs_write_them(read, content, expected):
    assert texts(read(content)) == expected


def test_rows_are_marked_and_keep_their_cells(read):
    first, _ = read("Nests\nBird,Eggs,Ring\nHeron,4,\nWren,6,007\n")
    assert (first.is_row, first.title) == (True, "Nests")
    assert json.loads(first.metadata) == {"Bird": "Heron", "Eggs": "4", "Ring": ""}


def test_what_is_ambiguous_names_its_setting(read):
    with pytest.raises(InputError, match=r"ambiguous.*--delimiter or documents\.delimiter"):
        read("a,b;c\nd,e;f\n")
    assert texts(read("a,b;c\nd,e;f\n", delimiter=";")) == ["a,b: d,e; c: f"]
    scale = "Parcel,2,5,20\nNear,4,4,9\nFar,7,6,8\n"
    with pytest.raises(InputError, match=r"line 1: it is ambiguous.*--header-row or documents\.header_row"):
        read(scale)
    assert texts(read(scale, header_row=1))[0] == "Parcel: Near; 2: 4; 5: 4; 20: 9"
    assert texts(read(scale, header_row=0))[0] == "Parcel; 2; 5; 20"
    assert texts(read("a\tb,c\n", delimiter="tab", header_row=0, text_column="column 2")) == ["b,c"]
    with pytest.raises(InputError, match="no row begins on line 9"):
        read(scale, header_row=9)


def test_a_quote_that_cannot_be_placed_is_refused_with_its_line(read):
    with pytest.raises(InputError, match="line 3: a quote opens"):
        read('id,text\n1,Fine\n2,"Tall, grey\n3,Small\n')


def test_whatever_the_csv_module_writes_is_read_back(read):
    rng = random.Random(3)
    pieces = ["heron", "text", " ", ", ", ";", "|", '"', "\n", "7", "| a | b |\n" * 20, "é"]
    for _ in range(300):
        cells = ["a" + "".join(rng.choices(pieces, k=rng.randrange(8))) + "z" for _ in range(rng.randint(1, 6))]
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        writer = csv.writer(out := io.StringIO(), delimiter=rng.choice(",;\t|"), quoting=quoting)
        writer.writerows([("id", "text"), *enumerate(cells)])
        assert texts(read(out.getvalue())) == cells
