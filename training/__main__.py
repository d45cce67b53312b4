"""`python -m training OUT`: trains the local model, and compares it with the current one."""

import asyncio
import hashlib
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import torch
import typer
from safetensors.torch import load_file, save, save_file

from agents.extraction.local.labels import LABELS
from streams.errors import Refusal
from streams.model.local import files
from streams.model.local.tokens import WindowTokenizer
from training.calibration import calibrate
from training.calls import BadCalls, Labelled, read_labelled
from training.examples import Example, examples_of
from training.fit import Plan, fit, logits_of, targets_of
from training.network import Network
from training.scorecard import print_scorecard

_CALLS = Path(__file__).parent / "calls"
_LABELLED = Path(__file__).parents[1] / "examples" / "labelled"
# A call that is labelled only as a whole teaches less for its length, so only some are used.
_WHOLE_CALLS = ("who-answered", "optouts-1", *(f"fresh-{n}" for n in range(1, 6)))
# Of the calls that are given for training, these shares are kept out of it.
_TUNE_SHARE, _TEST_SHARE = 0.1, 0.2


def train(
    out: Annotated[Path, typer.Argument(help="The folder to write, for AFTERCALL_LOCAL_MODEL.")],
    reviewed: Annotated[
        list[Path] | None,
        typer.Option(help="Your own labelled calls. A fifth is kept back for the comparison."),
    ] = None,
    extra: Annotated[list[Path] | None, typer.Option(help="More calls to train on.")] = None,
    tune: Annotated[list[Path] | None, typer.Option(help="More calls to calibrate on.")] = None,
    current: Annotated[
        Path | None, typer.Option(help="The model to start from and compare with; else ours.")
    ] = None,
    afresh: Annotated[bool, typer.Option(help="Start from the pretrained base alone.")] = False,
    own_calls: Annotated[bool, typer.Option(help="Also train on the project's calls.")] = True,
    mine: Annotated[
        bool, typer.Option(help="First search the extra calls for what the model gets wrong.")
    ] = False,
    passes: Annotated[int, typer.Option(min=1)] = 2,
    rate: Annotated[float, typer.Option(min=0, help="The highest learning rate.")] = 0.0003,
    seed: int = 1,
    threads: Annotated[int, typer.Option(min=1)] = 1,
    bfloat16: Annotated[
        bool, typer.Option(help="Faster on a CPU that has such instructions, else far slower.")
    ] = False,
) -> None:
    """Train the local model. Each PATH is a file or a folder, and each option may be repeated."""
    theirs = _read(reviewed)
    test = [call for call in theirs if call.draw >= 1 - _TEST_SHARE]
    calls = [call for call in theirs if call.draw < 1 - _TEST_SHARE]
    if own_calls:
        calls += _read([_CALLS / "train", *(_LABELLED / f"{name}.jsonl" for name in _WHOLE_CALLS)])
    taught = _examples([call for call in calls if call.draw >= _TUNE_SHARE])
    tuning = _examples([call for call in calls if call.draw < _TUNE_SHARE] + _read(tune))
    more = _read(extra)
    taught += _examples([call for call in more if call.tags is not None])
    untagged = _examples([call for call in more if call.tags is None])
    taught += [example for example in untagged if not example.is_ordinary]
    ordinary = [example for example in untagged if example.is_ordinary]
    if not taught or not tuning:
        raise BadCalls("too few labelled calls: some are needed to train on, and some to calibrate")

    base = current or files.cache_folder()
    asyncio.run(files.fetch(base, deadline_s=600))
    out.mkdir(parents=True, exist_ok=True)
    if out.samefile(base):
        raise Refusal("write to a new folder, so that the current model can be compared")
    for file in files.BASE_FILES:
        shutil.copyfile(base / file.name, out / file.name)

    torch.manual_seed(seed)
    torch.set_num_threads(threads)
    network = Network(load_file(base / files.WEIGHTS.name))
    if not afresh:
        network.start_from(load_file(files.adapter_in(base)))
    tokenizer = WindowTokenizer(base / files.VOCABULARY.name)
    typer.echo(f"{len(taught)} examples, and {len(ordinary)} windows of ordinary talk")

    def report(done: int, loss: float) -> None:
        typer.echo(f"Pass {done} of {passes}: loss {loss:.3f}")
        # If the run is cut short, another can start from here.
        unscaled = calibrate(torch.zeros(0, len(LABELS)), targets=torch.zeros(0, len(LABELS)))
        write_adapter(network.adapter() | unscaled, out / files.SHIPPED_ADAPTER.name)

    plan = Plan(passes, rate, ordinary_a_pass=900, seed=seed, mine=mine, bfloat16=bfloat16)
    fit(network, tokenizer, taught, ordinary, plan, report)
    calibration = calibrate(logits_of(network, tokenizer, tuning), targets_of(tuning))
    version = write_adapter(network.adapter() | calibration, out / files.SHIPPED_ADAPTER.name)
    typer.echo(f"Wrote version {version} to {out}\n")

    sets = {"Your calls that were kept back": test} if test else {}
    if own_calls:
        sets["The project's test calls"] = _read([_CALLS / "test"])
    asyncio.run(print_scorecard(sets, {"Current model": current, "New model": out}))


def write_adapter(tensors: dict[str, torch.Tensor], path: Path) -> str:
    """Returns the version, which is a hash of the weights."""
    version = hashlib.sha256(save(tensors)).hexdigest()[:10]
    save_file(tensors, path, {"version": version})
    return version


def _read(paths: Sequence[Path] | None) -> list[Labelled]:
    return [call for path in paths or () for call in read_labelled(path)]


def _examples(calls: Sequence[Labelled]) -> list[Example]:
    return [example for call in calls for example in examples_of(call)]


if __name__ == "__main__":
    try:
        typer.run(train)
    except Refusal as error:
        raise SystemExit(f"training: {error}") from None
