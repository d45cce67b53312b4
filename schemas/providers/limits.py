"""How much one call may hold. A two-hour call is about 3 MB, 2,000 turns and 120,000 characters."""

MAX_BODY_BYTES = 16 * 1024 * 1024
MAX_TURNS = 20_000
# Turns and summary together, so that whatever follows redaction fits in one Kafka message.
MAX_TEXT_CHARS = 1_000_000
# Objects and arrays within each other. It is the most that orjson will write.
MAX_NESTING = 254

# Variables are read for join keys and known names. What lies past these is left out, not refused.
MAX_VARIABLES = 1_000
MAX_VARIABLE_CHARS = 1_000

TOO_LARGE = f"the record is over the limit of {MAX_BODY_BYTES // 1024**2} MB"
TOO_DEEP = f"the record is nested over the limit of {MAX_NESTING} levels"
