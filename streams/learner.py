"""The learning agent."""

from agents.model import Model
from streams.backend import Backend
from streams.clock import Clock


async def learn_from_reviews(backend: Backend, model: Model, clock: Clock) -> None:
    """Until cancelled."""
