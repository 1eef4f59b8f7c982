"""What a study may hold, and what its server takes from the internet."""

import time

MAX_PARTICIPANTS = 50_000
MAX_TRIALS = 2_000  # of one participant, with practice and catch trials
MAX_SHOWN = 200  # stimuli in one trial
MAX_STIMULUS_BYTES = 100 * 2**20
MAX_BODY_BYTES = 32_768
MAX_PARAMETER_LENGTH = 200
MAX_CONNECTIONS = 900  # below the usual limit of 1,024 open files
MAX_UPLOAD_SECONDS = 20
MAX_REQUESTS_PER_MINUTE = 600  # of one session
MAX_NEW_SESSIONS_PER_MINUTE = 600


class RefusedError(Exception):
    """A request that the server turns down. `reason` names the wording that the page shows."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(status, reason)
        self.status, self.reason = status, reason


class RateLimit:
    """A token bucket that holds one minute's worth."""

    def __init__(self, per_minute: int) -> None:
        self._size = self._left = float(per_minute)
        self._when = time.monotonic()

    def spend(self) -> None:
        now = time.monotonic()
        self._left = min(self._left + (now - self._when) * self._size / 60, self._size)
        self._when = now
        if self._left < 1:
            raise RefusedError(429, "busy")
        self._left -= 1
