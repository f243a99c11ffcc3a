"""Excel's code pages are detected, and any encoding can be given."""
# ruff: noqa: RUF001

import json
import zipfile

import pytest

import nextstop.cli
from nextstop.core.errors import InputError
from nextstop.formats import ImportOptions
from nextstop.formats.streams import source
from tests.support.api import Api, refusal as http_refusal, upload

NAMES = [
    ("cp1250", "Mały Książę|Piekarnia Żółta|Łaźnia Miejska|Pod Gęsią|Świętokrzyska"),
    ("cp1251", "Пекарня Колос|Дом книги|Столовая номер один|Парк Победы|Чайная"),
    ("cp1252", "Bäckerei Müller|Café de la Gare|Peña Flamenca|Søstrene|Pão Quente"),
    ("cp1252", "Þjóðminjasafnið|Kaffihús Vesturbæjar|Brauð og Co|Sundhöllin|Bókabúðin"),
    ("cp1253", "Καφενείο Η Ωραία|Δημοτικό Μουσείο|Ταβέρνα του Νίκου|Φούρνος|Κεντρική Πλατεία"),
    ("cp1254", "Çınaraltı Kahvesi|Şehir Müzesi|Boğaz Lokantası|Kadıköy Fırını|Gülhane Parkı"),
    ("cp1255", "קפה השכונה|מוזיאון העיר|מסעדת הים|גן העצמאות|חנות ספרים"),
    ("cp1256", "مقهى النخيل|متحف المدينة|مطعم البحر|حديقة السلام|مكتبة النور"),
    ("cp1258", "Phơ\u0309 Hà Nô\u0323i|Cà phê Đươ\u0300ng|Ba\u0309o tàng|Chơ\u0323 Lơ\u0301n|Cơm"),
    ("cp874", "ร้านกาแฟริมน้ำ|พิพิธภัณฑ์เมือง|ตลาดเช้า|สวนสาธารณะ|ร้านหนังสือ"),
    ("cp932", "ラーメン一番|町の図書館|パン屋こむぎ|①番ホーム|ソバ処やまと"),
    ("gbk", "老街咖啡馆|城市博物馆|人民公园|东方书店|四川饭店"),
    ("cp950", "老街咖啡館|城市博物館|中山公園|東方書店|成功牛肉麵"),
    ("cp949", "골목 카페|시립 박물관|중앙 공원|바다 식당|동네 책방"),
]
RUSSIAN = dict(NAMES)["cp1251"].split("|")
SHORT_WESTERN = (
    "Crêpes|Caffè|Pâtisserie Marie|Mañana|Smørbrød|João|Café|Zoë’s|£5 Shop|Nº 5|Über|Gate — East"
    "|Açaí|¡Olé!|Bœuf|360°|Subway®|CAFÉ|Conceição|Jäätelö|Fish ’n’ Chips|Bar à vin"
    "|Caffè Roma|Sá Ltda.|Anaïs|Alcázar|Feanwâlden"
)


def table(names):
    rows = (f"p{i},{name},cafe,{50 + i / 1e4:.4f},9.6\r\n" for i, name in enumerate(names))
    return "id,name,category,lat,lon\r\n" + "".join(rows)


def names_in(batch):
    return batch.places["name"].to_list()


@pytest.mark.parametrize(("encoding", "names"), NAMES, ids=[x for x, _ in NAMES])
def test_a_few_names_are_enough_also_if_they_come_late(read, monkeypatch, encoding, names):
    monkeypatch.setattr(source, "HEAD_BYTES", 4096)
    for listed in names.split("|"), ["Plain"] * 700 + names.split("|"):
        assert names_in(read(table(listed).encode(encoding))) == listed


def test_one_western_name_stays_western(read):
    for name in SHORT_WESTERN.split("|"):
        assert names_in(read(table([name]).encode("cp1252"))) == [name]


def test_names_count_wherever_they_are_in_a_block(read):
    names = [*["Plain"] * 1000, "Joe\u2019s", *["Plain"] * 1000, *RUSSIAN]
    assert names_in(read(table(names).encode("cp1251"))) == names


@pytest.mark.parametrize("encoding", ["utf-8", "cp932"])
def test_a_block_may_end_within_a_character(read, monkeypatch, encoding):
    names = dict(NAMES)["cp932"].split("|") * 3
    for size in range(200, 240):
        monkeypatch.setattr(source, "HEAD_BYTES", size)
        assert names_in(read(table(names).encode(encoding))) == names


@pytest.mark.parametrize(
    ("encoding", "name"), [("cp1250", "Mały Książę"), ("cp1257", "Ąžuolas"), ("mac_roman", "Café")]
)
def test_the_report_says_how_to_read_a_code_page_that_is_not_detected(read, encoding, name):
    data = table([name]).encode(encoding)
    note = read(data).notes[-1]
    assert "was read as" in note and "the encoding option (--encoding)" in note
    assert names_in(read(data, encoding=encoding)) == [name]


def test_json_and_kml_are_decoded_as_tables_are(read, refusal):
    point = {"type": "Point", "coordinates": [9.6, 50]}
    features = [{"type": "Feature", "geometry": point, "properties": {"name": x}} for x in RUSSIAN]
    text = json.dumps({"features": features}, ensure_ascii=False)
    assert names_in(read(text.encode("cp1251"))) == RUSSIAN
    kml = (
        "<kml><Placemark><name>Čas</name><TimeSpan><begin>2024-03-01T12:00:00Z</begin></TimeSpan>"
        "<Point><coordinates>9.6,50</coordinates></Point></Placemark></kml>"
    )
    assert names_in(read(kml.encode("cp1250"), user="ann", encoding="cp1250")) == ["Čas"]
    declared = '<?xml version="1.0" encoding="windows-1251"?>' + kml.replace("Čas", "Ёж")
    assert names_in(read(declared.encode("cp1251"), user="ann")) == ["Ёж"]
    assert "another encoding" in refusal(kml.encode("cp1250"), user="ann", encoding="utf-8")


@pytest.mark.parametrize(
    "name", ["klingon", "", "base64", "rot13", "idna", "unicode_escape", "\0", 5]
)
def test_an_unknown_encoding_is_refused(name):
    with pytest.raises(InputError, match="not an encoding of text") as caught:
        ImportOptions(encoding=name)
    assert caught.value.field == "encoding"


@pytest.mark.parametrize(
    ("saved", "given", "cause"),
    [
        ("utf-16", "utf-8", "line 1 is not readable text"),
        ("cp1251", "utf-8", "line 2 is not readable text"),
        ("cp1251", "ascii", "line 2 is not readable text"),
    ],
)
def test_bytes_that_the_given_encoding_lacks_are_refused(refusal, saved, given, cause):
    assert cause in refusal(table(RUSSIAN).encode(saved), encoding=given)


@pytest.mark.parametrize(
    "encoding", ["koi8-r", "cp866", "utf-8", "utf-8-sig", "utf-16", "utf-16-be"]
)
def test_any_encoding_can_be_given(read, encoding):
    for names in RUSSIAN, ["Plain"]:
        assert names_in(read(table(names).encode(encoding), encoding=encoding)) == names


def test_the_option_comes_through_every_door(quick_workers, engine, tmp_path):
    def saved(number):
        return f"id,name,lat,lon\np{number},Сад {number},5{number},9.6\n".encode("koi8-r")

    (folder := tmp_path / "folder").mkdir()
    with zipfile.ZipFile(folder / "a.zip", "w") as archive:
        archive.writestr("a.csv", saved(0))
    engine.import_file(folder, encoding="koi8-r")

    (path := tmp_path / "b.csv").write_bytes(saved(1))
    line = ["import", str(path), "--encoding", "koi8-r", "--home", str(engine.home)]
    nextstop.cli.app(line, standalone_mode=False)

    with Api(engine).operator as operator:
        upload(operator, "/v1/imports", saved(2), encoding="koi8-r")
        unknown = operator.post("/v1/imports", content=b"", params={"encoding": "klingon"})
    assert http_refusal(unknown) == (422, "encoding")
    assert [engine.place(f"p{i}").name for i in range(3)] == ["Сад 0", "Сад 1", "Сад 2"]

    path.write_text(table(RUSSIAN), "utf-8")
    with pytest.raises(InputError, match="line 2 is not readable text"):
        nextstop.evaluate(path, encoding="ascii")
