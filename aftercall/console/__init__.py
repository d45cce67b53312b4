"""The review console."""

from fastapi import FastAPI

from aftercall.web.service import Service


def install_console(app: FastAPI, service: Service) -> None:
    """Add the console's pages to the application."""
