from tests.support.api import items, ok, refusal, visit

ADA, BOB = "/v1/users/ada", "/v1/users/bob"


def test_from_an_invitation_to_the_end_of_a_friendship(api):
    ok(api.operator.post("/v1/visits", json=[visit("bar") | {"user": "bob"}]))
    made, spare = (ok(api.ada.post(f"{ADA}/invitations")) for _ in range(2))
    assert made["link"] == f"http://testserver/#friend={made['code']}"
    assert refusal(api.bob.delete(f"{BOB}/invitations/{spare['id']}")) == (404, "invitation_id")
    ok(api.ada.delete(f"{ADA}/invitations/{spare['id']}"))
    assert items(api.ada.get(f"{ADA}/invitations"), "code") == [None]
    cancelled = api.bob.post(f"{BOB}/invitation-lookup", json={"code": spare["code"]})
    assert refusal(cancelled) == (404, "code")

    code = {"code": made["link"]}
    assert ok(api.bob.post(f"{BOB}/invitation-lookup", json=code))["user"] == "ada"
    assert ok(api.bob.post(f"{BOB}/invitation-acceptance", json=code))["state"] == "waiting"
    assert items(api.ada.get(f"{ADA}/friends")) == [{"user": "bob", "state": "to_confirm"}]
    assert refusal(api.ada.get(f"{ADA}/friends/bob/places")) == (404, "friend")
    for _ in range(2):
        ok(api.ada.put(f"{ADA}/friends/bob"))
    seen = items(api.ada.get(f"{ADA}/friends/bob/places"))
    assert [x["id"] for x in seen] == ["bar"] and seen == items(api.bob.get(f"{BOB}/shared-places"))
    assert items(api.ada.get(f"{ADA}/shared-routines")) == []

    ok(api.bob.delete(f"{BOB}/friends/ada"))
    assert refusal(api.ada.get(f"{ADA}/friends/bob/places")) == (404, "friend")
    assert refusal(api.ada.put(f"{ADA}/friends/bob")) == (404, "friend")


def test_no_reply_tells_whether_a_name_exists(api):
    def replies():
        asked = [("PUT", ""), ("GET", "/places"), ("DELETE", "")]
        found = [api.ada.request(method, f"{ADA}/friends/bob{end}") for method, end in asked]
        return [(x.status_code, x.content) for x in [*found, api.ada.get(f"{ADA}/friends")]]

    before = replies()
    ok(api.operator.put(f"{BOB}/friends/ada"))
    assert replies() == before
    assert items(api.bob.get(f"{BOB}/friends")) == [{"user": "ada", "state": "waiting"}]
