"""How long a user waits after Ctrl-C."""

import signal
import threading
import time

import fastsom

from .base import OnTrainedMap


class CtrlC(OnTrainedMap):
    def _longest_wait(self, train):
        def interrupt():
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        train(self.X, self.som.grid, 1)  # compiles
        waits = []
        for delay in (0.01, 0.03, 0.07, 0.13, 0.23):
            due = time.perf_counter() + delay
            try:
                threading.Timer(delay, interrupt).start()
                train(self.X, self.som.grid, 10**5)
            except KeyboardInterrupt:
                waits.append(time.perf_counter() - due)
        return max(waits)

    def track_batch(self, _):
        return self._longest_wait(fastsom.train)

    def track_online(self, _):
        return self._longest_wait(fastsom.train_online)

    track_batch.unit = track_online.unit = "seconds"
