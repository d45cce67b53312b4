"""Whether a message is small enough for the broker, which measures it after compression."""

from collections.abc import Callable
from dataclasses import dataclass

from aiokafka import codec

from streams.errors import TooLarge

# Above the largest body that a reader takes, and anything that can be made from one.
MOST_BYTES = 32 * 1024 * 1024
# The smallest limit among the managed services. It is assumed where a broker does not tell.
LEAST_BYTES = 1_000_000

# For the key and headers, and for the model's answer, which is added to a stored call unchecked.
_SPARE_BYTES = 32 * 1024

_COMPRESS: dict[str, Callable[[bytes], bytes]] = {
    "none": bytes,
    "gzip": codec.gzip_encode,
    "snappy": codec.snappy_encode,
    "lz4": codec.lz4_encode,
    "zstd": codec.zstd_encode,
}


@dataclass(frozen=True, slots=True)
class SizeLimit:
    max_bytes: int
    compression: str = "none"

    def fits(self, value: bytes, copies: int = 1) -> bool:
        room = (self.max_bytes - _SPARE_BYTES) // copies
        if len(value) <= room:
            return True
        return len(value) <= MOST_BYTES and len(_COMPRESS[self.compression](value)) <= room

    def check(self, value: bytes, copies: int = 1) -> None:
        if not self.fits(value, copies):
            raise TooLarge(
                f"the call is too large for this Kafka, whose largest message is "
                f"{self.max_bytes:,} bytes: it takes {len(value) * copies:,} before compression"
            )

    def admit(self, call: bytes) -> None:
        """A call that is let in must fit twice: its state can hold two of the provider's events."""
        self.check(call, copies=2)
