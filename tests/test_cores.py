import threading
from contextlib import contextmanager

import pytest

from minnet import cores


def test_a_limit_that_is_kept_per_thread_reaches_each_worker_and_is_put_back(monkeypatch):
    local = threading.local()

    class LikeMkl:
        def limit(self, limits):
            before, local.threads = getattr(local, "threads", 8), limits

            @contextmanager
            def restoring():
                try:
                    yield
                finally:
                    local.threads = before

            return restoring()

    real = cores._libraries
    monkeypatch.setattr(
        cores, "_libraries", lambda per_thread: LikeMkl() if per_thread else real(False)
    )
    seen = []
    cores.on_every_core(lambda _: seen.append(local.threads), range(8))
    assert seen == [1] * 8
    with pytest.raises(KeyError), cores.one_blas_thread():
        raise KeyError
    assert local.threads == 8


def test_cores_are_counted_as_joblib_does_which_knows_of_quotas(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert cores.count_cores() == 1
