"""Threads, forks and Ctrl-C."""

import multiprocessing
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import milkyway_separation as mws


def on_the_finest_grid(unit):
    area = unit.model.areas[0]
    sides = {side: replace(getattr(area, side), steps=20_000) for side in ("mu", "nu")}
    fine = mws.Workunit(replace(unit.model, areas=[replace(area, **sides)]), unit.stars)
    return lambda: fine.evaluate(quadrature="full")


def of_many_rows(method):
    def prepare(unit):
        rows = np.tile(unit.model.vector, (2_000_000, 1))
        return lambda: method(unit, rows)

    return prepare


# Left alone, each would take from many seconds to hours.
LONG_CALLS = {
    "values": of_many_rows(mws.Workunit.log_likelihood),
    "gradients": of_many_rows(mws.Workunit.log_likelihood_and_gradient),
    "full grid": on_the_finest_grid,
    "fit": lambda unit: lambda: unit.fit(patience=10**9),
    "mock": lambda unit: lambda: unit.model.mock(5_000_000),
    "sweep": lambda unit: lambda: unit.sweep({"q": (0.4, 0.8, 4_000_000)}),
}


@pytest.mark.parametrize("name", LONG_CALLS)
def test_ctrl_c_from_a_python_thread_stops_a_long_call(mock, name):
    """That the thread runs at all shows that the call has released the GIL.

    Python would handle one signal after the call's end anyway, and any number before its start. So
    the handler raises only when three in a row find the main thread at the same instruction.
    """
    before = mock.log_likelihood()
    call = LONG_CALLS[name](mock)
    places = []
    begun, over = threading.Event(), threading.Event()

    def interrupt(_, frame):
        places.append((frame, frame.f_lasti))
        if places[-3:] == [places[-1]] * 3 and not over.is_set():
            over.set()
            raise KeyboardInterrupt

    def send():
        begun.wait()
        while not over.wait(0.02):
            signal.raise_signal(signal.SIGINT)

    handler = signal.signal(signal.SIGINT, interrupt)
    sender = threading.Thread(target=send)
    sender.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            begun.set()
            call()
    finally:
        over.set()
        sender.join()
        signal.signal(signal.SIGINT, handler)
    assert mock.log_likelihood() == before


def test_threads_share_a_workunit(mock):
    rows = mock.model.vector * np.linspace(0.9, 1, 40)[:, None]
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(mock.log_likelihood, rows)), mock.log_likelihood(rows))


def test_a_forked_child_uses_and_drops_an_inherited_workunit(mock):
    held = [mws.Workunit(mock.model, mock.stars, threads=3)]
    expected = held[0].log_likelihood()

    def child():
        assert held.pop().log_likelihood() == expected

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(60)
    assert process.exitcode == 0


def test_a_posterior_goes_to_worker_processes(mock):
    posterior = mws.Posterior(mock)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(posterior, [posterior.start]) == mock.log_likelihood()


@pytest.mark.slow
def test_ctrl_c_while_sampling_raises(mock, fit):
    sampled = []

    class Interrupted(mws.Posterior):
        def vector(self, free_values):
            sampled.append(free_values)
            if len(sampled) == 300:
                signal.raise_signal(signal.SIGINT)
            return super().vector(free_values)

    with pytest.raises(KeyboardInterrupt):
        Interrupted(mock, fit).sample(100_000, chains=1)
