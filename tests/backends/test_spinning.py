import os

from onhand.backends.llama_cpp.library import brief_spinning


def test_the_spin_count_is_not_passed_on_and_the_users_own_is_kept(monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    with brief_spinning():
        assert "GOMP_SPINCOUNT" in os.environ
    assert not os.environ
    monkeypatch.setenv("OMP_WAIT_POLICY", "active")
    with brief_spinning():
        assert list(os.environ) == ["OMP_WAIT_POLICY"]
