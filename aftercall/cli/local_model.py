"""`aftercall model fetch`."""

import typer

from aftercall.cli.common import fail

commands = typer.Typer()
model = typer.Typer(help="The local model, which reads calls on the CPU.", no_args_is_help=True)
commands.add_typer(model, name="model")


@model.command()
def fetch() -> None:
    """Download its pretrained base (91 MB) now, to the cache or AFTERCALL_LOCAL_MODEL."""
    import asyncio

    from aftercall.settings import load_settings
    from streams.model.local import files
    from streams.model.local.reader import LocalModel

    settings = load_settings()
    if settings.local_model == "off":
        fail("AFTERCALL_LOCAL_MODEL is off")
    folder = settings.local_model or files.cache_folder()
    asyncio.run(files.fetch(folder, settings.local_model_deadline_s))
    asyncio.run((local_model := LocalModel(settings)).load())
    typer.echo(f"The local model, version {local_model.version}, is ready in {folder}")
