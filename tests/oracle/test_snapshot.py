from oracle import snapshot


def test_the_stored_snapshot_is_current():
    assert snapshot.stored_digest() == snapshot.digest(), "run: PYTHONPATH=tests python -m oracle.snapshot"
