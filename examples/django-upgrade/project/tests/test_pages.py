def test_an_empty_library_lists_nothing(client, db):
    response = client.get("/loans/")
    assert (response.status_code, response.content) == (200, b"")
