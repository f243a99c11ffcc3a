import time
import zipfile

import polars as pl
import pytest

import nextstop
from nextstop import InputError, NotFoundError
from tests.support.friends import add_places, befriend, check_in, ids, states
from tests.support.stores import rows_in


def export_to(path, engine, user):
    path.write_bytes(b"".join(engine.export(user)))
    return path


@pytest.mark.both_databases
def test_both_must_add_and_either_ends_it_for_every_process(engine, database_url):
    add_places(engine, bar="Bar")
    check_in(engine, [("bob", "bar", 0, 20)])
    with nextstop.open(engine.home, database_url=database_url) as other:

        def sees():
            try:
                return ids(other.friend_places("ada", "bob"))
            except NotFoundError:
                return None

        engine.add_friend("ada", "bob")
        assert (states(engine, "ada"), states(engine, "bob")) == ({"bob": "waiting"}, {})
        assert sees() is None
        befriend(engine, "ada", "bob")
        assert (states(engine, "bob"), sees()) == ({"ada": "friend"}, ["bar"])
        engine.remove_friend("bob", "ada")
        assert (states(engine, "ada"), states(engine, "bob"), sees()) == ({}, {}, None)
        engine.add_friend("bob", "ada")  # ada's earlier consent has gone too
        assert sees() is None
        engine.add_friend("ada", "bob")
        assert sees() == ["bar"]
        engine.forget("bob")
        assert sees() is None
    with pytest.raises(InputError, match="own friend"):
        engine.add_friend("ada", "ada")


@pytest.mark.both_databases
def test_an_invitation_shows_each_side_the_other(engine, database_url, monkeypatch):
    made, spare = engine.invite_friend("ada"), engine.invite_friend("ada")
    stored = str(rows_in(engine.home, database_url))
    assert made.code not in stored and made.code.replace("-", "") not in stored
    as_typed = f" {made.code.lower().replace('-', ' ').replace('o', '0')}\n"
    assert engine.look_up_invitation("bob", as_typed).user == "ada"
    assert states(engine, "ada") == {}
    for code in made.code, f"https://stops.example/#friend={made.code}":  # the reply was lost
        assert engine.accept_invitation("bob", code) == nextstop.Friend("ada", "waiting")
    assert states(engine, "ada") == {"bob": "to_confirm"}
    assert ids(engine.invitations("ada")) == [spare.id]
    with pytest.raises(NotFoundError):
        engine.accept_invitation("eve", made.code)
    with pytest.raises(InputError, match="your own"):
        engine.accept_invitation("ada", spare.code)

    engine.remove_friend("ada", "bob")  # declined, for good
    assert states(engine, "ada") == states(engine, "bob") == {}
    with pytest.raises(NotFoundError):
        engine.accept_invitation("bob", made.code)

    week_later = time.time() + 7 * 86_400 + 1
    monkeypatch.setattr(time, "time", lambda: week_later)
    assert engine.invitations("ada") == []
    with pytest.raises(NotFoundError, match="expired"):
        engine.accept_invitation("bob", spare.code)


@pytest.mark.both_databases
def test_a_file_of_pairs(engine, tmp_path):
    pairs = tmp_path / "pairs.csv"
    pairs.write_text(
        "\ufeffUser ID;Friend;Since\n007; ada;1\nada;007;\nada;bob;\neve;eve;\nzed;;\n"
    )
    report = engine.import_file(pairs)
    assert (report.added, report.duplicate) == (2, 1)
    assert [(x.reason, x.first_line) for x in report.reasons] == [
        ("a user is missing", 6),
        ("a user cannot be their own friend", 5),
    ]
    assert states(engine, "ada") == {"007": "friend", "bob": "friend"}

    engine.remove_friend("bob", "ada")
    again = engine.import_file(pairs)
    assert (again.added, again.reasons[-1].reason) == (0, "a user has ended that friendship")
    assert states(engine, "ada") == {"007": "friend"}
    engine.undo_import(report.id)
    assert states(engine, "ada") == {"007": "friend"}
    engine.undo_import(again.id)
    assert states(engine, "ada") == states(engine, "007") == {}

    with pytest.raises(InputError, match="only the operator"):
        engine.import_file(pairs, user="ada", confined=True)
    assert engine.import_frame(pl.DataFrame({"user1": [1], "user2": [2]})).added == 1
    assert states(engine, "2") == {"1": "friend"}


def test_a_visit_with_a_companion_is_no_friendship(engine, tmp_path):
    path = tmp_path / "diary.csv"
    path.write_text("user,friend,name,lat,lon,time\nada,bob,Pier,40,-8,2024-01-01T10:00Z\n")
    engine.import_file(path)
    assert (len(engine.visits("ada")), engine.friends("ada")) == (1, [])


def test_an_export_brings_back_only_its_users_side(engine, tmp_path):
    befriend(engine, "ada", "bob", "cat")
    files = {x: export_to(tmp_path / f"{x}.geojson", engine, x) for x in ("ada", "bob")}
    with nextstop.open(tmp_path / "other") as other:
        other.import_file(files["ada"], user="ada", confined=True)
        assert states(other, "ada") == {"bob": "waiting", "cat": "waiting"}
        assert other._context.access.users() == ["ada"]
        other.import_file(files["bob"])
        assert states(other, "ada") == {"bob": "friend", "cat": "waiting"}
        with pytest.raises(InputError, match="another id"):
            other.import_file(files["ada"], user="eve", confined=True)

    engine.remove_friend("ada", "bob")
    engine.import_files(list(files.values()))
    assert states(engine, "ada") == {"cat": "friend"}


@pytest.mark.both_databases
def test_erasure_leaves_no_trace_in_others_rows_or_automatic_backups(engine, database_url):
    gone = "zebedee"
    befriend(engine, gone, "ada", "bob")
    befriend(engine, "ada", "cat")
    engine.remove_friend("bob", gone)
    engine.add_friend("eve", gone)
    engine.accept_invitation(gone, engine.invite_friend("cat").code)
    engine.invite_friend(gone)
    (engine.home / "before-upgrade").mkdir(exist_ok=True)
    engine.backup(backup := engine.home / "before-upgrade" / "schema-0009.backup")
    engine.forget(gone)
    assert gone not in str(rows_in(engine.home, database_url))
    with zipfile.ZipFile(backup) as archive:
        assert not any(gone.encode() in archive.read(name) for name in archive.namelist())
        assert b"cat" in archive.read("tables/friendships.jsonl")
    engine.add_friend(gone, "ada")  # a newcomer with that name inherits nothing
    assert states(engine, "ada") == {"cat": "friend"}
