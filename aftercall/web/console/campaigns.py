"""From a campaign's name as someone typed it to the name that calls are stored under.

Names that differ only in case or spacing are different campaigns everywhere else in aftercall,
so they are never added together here. The page offers the others instead.
"""

from dataclasses import dataclass

from schemas.call import Mode
from streams.state.tables import Tables

_KNOWN = 5000
_SUGGESTED = 200


@dataclass(frozen=True, slots=True)
class CampaignChoice:
    name: str | None
    # Other campaigns whose names differ from it only in case or spacing.
    similar: list[str]
    suggestions: list[str]


async def choose_campaign(tables: Tables, mode: Mode, typed: str | None) -> CampaignChoice:
    known = await tables.campaigns(mode, _KNOWN if typed else _SUGGESTED)
    alike = [name for name in known if typed and _folded(name) == _folded(typed)]
    name = alike[0] if alike and typed not in alike else typed
    return CampaignChoice(name, [other for other in alike if other != name], known[:_SUGGESTED])


def _folded(name: str) -> str:
    return "".join(name.split()).casefold()
