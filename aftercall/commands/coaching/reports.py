"""`aftercall compare` and `aftercall playbook`. Each returns its exit status."""

import asyncio
import sys
from pathlib import Path

from aftercall.commands.coaching.loading import load_comparison
from aftercall.commands.coaching.markdown import render
from aftercall.commands.coaching.sources import calls_in_files
from aftercall.commands.coaching.table import print_comparison
from aftercall.files import JsonRecords
from aftercall.settings import Settings, load_settings
from agents.markers.comparison import compare
from agents.markers.phrasing import phrase
from agents.markers.playbook import Playbook, write_playbook
from schemas.comparison import Comparison, Filters
from streams.backend import open_backend
from streams.steps import open_model


def show_comparison(paths: list[Path], filters: Filters, *, as_json: bool) -> int:
    comparison, faults = _compare(paths, load_settings(), filters)
    if as_json:
        print(comparison.model_dump_json())
    else:
        print_comparison(comparison)
    return 1 if faults else 0


def show_playbook(paths: list[Path], filters: Filters, *, use_model: bool) -> int:
    settings = load_settings()
    comparison, faults = _compare(paths, settings, filters)
    playbook = write_playbook(comparison)
    if use_model and settings.openai_api_key and playbook.advised:
        playbook = asyncio.run(_phrased(playbook, settings))
        if not any(claim.coaching for claim in playbook.advised):
            print("The model gave no usable wording; the advice stands as it is.", file=sys.stderr)
    print(render(playbook), end="")
    return 1 if faults else 0


def _compare(paths: list[Path], settings: Settings, filters: Filters) -> tuple[Comparison, int]:
    if not paths:
        return asyncio.run(_from_store(settings, filters)), 0
    files = JsonRecords(paths)
    calls = calls_in_files(files)
    return compare(calls, won=settings.won, lost=settings.lost, filters=filters), files.faults


async def _from_store(settings: Settings, filters: Filters) -> Comparison:
    async with open_backend(settings) as backend:
        return await load_comparison(backend.tables, settings, filters)


async def _phrased(playbook: Playbook, settings: Settings) -> Playbook:
    async with open_model(settings) as model:
        return await phrase(playbook, model) if model else playbook
