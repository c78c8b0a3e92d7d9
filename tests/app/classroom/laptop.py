"""A server that takes itself for a laptop on two networks, though it listens only on this machine."""

import uvicorn

from app.config import Config
from app.main import create_app
from app.web import addresses

if __name__ == "__main__":
    addresses.own_addresses = lambda: {"10.0.0.5": "en0", "10.8.0.2": "utun3"}
    config = Config(host="0.0.0.0")
    uvicorn.run(create_app(config), host="127.0.0.1", port=config.port)
