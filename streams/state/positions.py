"""How far Redis has come in each log, and the scripts that move it on.

A write names the position that it read at, and is refused if that has moved. So two writers never
overwrite each other, and a Redis that has lost writes cannot be written on as if it had not.
"""

from collections.abc import Mapping

import orjson

# For each log, where it must stand and where the write leaves it.
Moves = Mapping[str, tuple[int, int]]

_REFUSE_IF_MOVED = """
if redis.call('HEXISTS', KEYS[1], 'wiping') == 1 then return 0 end
local moves = cjson.decode(ARGV[1])
for log, move in pairs(moves) do
  if (redis.call('HGET', KEYS[1], log) or '0') ~= move[1] then return 0 end
end
"""

# `streams.state.filling` says why the positions have a copy.
_MOVE = """
for log, move in pairs(moves) do
  redis.call('HSET', KEYS[1], log, move[2])
  if (redis.call('HGET', KEYS[2], log) or '0') == move[1] then
    redis.call('HSET', KEYS[2], log, move[2])
  end
end
return 1
"""


def guarded(lua: str) -> str:
    """A script that returns 0 if it is refused. Its first two keys are `POSITIONS` and `INDEXED`,
    and its first argument comes from `moves_json`."""
    return _REFUSE_IF_MOVED + lua + _MOVE


def moves_json(moves: Moves) -> bytes:
    """The positions go as text, since Lua's numbers cannot hold every one."""
    return orjson.dumps({log: (str(start), str(end)) for log, (start, end) in moves.items()})
