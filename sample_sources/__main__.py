"""Serve the sample sources until stopped."""

import argparse
import logging
import signal
from contextlib import suppress
from pathlib import Path

from sample_sources.server import SampleServer


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m sample_sources", description=__doc__)
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8000, help="0 picks a free port")
    parser.add_argument("--samples", type=Path, metavar="DIR", help="serve each <service>.csv in this folder")
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    # As a container's first process, Python would otherwise ignore SIGTERM.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        server = SampleServer(arguments.host, arguments.port, arguments.samples)
    except (OSError, OverflowError) as error:
        parser.exit(1, f"cannot listen on {arguments.host}:{arguments.port}: {error}\n")
    with server, suppress(KeyboardInterrupt):
        print(f"Sample sources at {server.url}", flush=True)
        server.serve_forever()


main()
