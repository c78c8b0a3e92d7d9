"""How a route gets the services."""

from typing import Annotated

from fastapi import Depends, Request

from app.services import Services


async def _services(request: Request) -> Services:  # async, or FastAPI would call it in a thread
    services: Services = request.app.state.services
    return services


App = Annotated[Services, Depends(_services)]
