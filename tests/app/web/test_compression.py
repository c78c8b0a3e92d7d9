import pytest


@pytest.mark.parametrize(
    ("taken", "used"), [("gzip, zstd;q=0", "gzip"), ("zstd; q=0.0, gzip", "gzip"), ("zstd;q=0.05", "zstd")]
)
def test_zstandard_is_not_sent_to_a_client_that_refuses_it(client, taken, used):
    assert client.get("/probe/embed", headers={"accept-encoding": taken}).headers["content-encoding"] == used
