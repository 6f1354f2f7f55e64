"""Decodes each line of some text files on Ray Data, and writes JSON Lines of source and result."""

import argparse
import os
from pathlib import Path
from typing import Any

import weft

Batch = dict[str, Any]  # a column for each name


class Decode:
    """Ray makes one in each worker, so a worker loads the model once."""

    def __init__(self, model: str, threads: int) -> None:
        self.decoder = weft.Decoder(model, threads=threads)

    def __call__(self, batch: Batch) -> Batch:
        sources = [str(line).removeprefix("\ufeff").strip() for line in batch["text"]]
        results = self.decode(sources)
        return {
            "source": sources,
            "text": [text for text, _ in results],
            "error": [error for _, error in results],
        }

    def decode(self, sources: list[str]) -> list[tuple[str, str]]:
        """The text and the error for each, so that one bad line does not end a long job."""
        try:
            return [(best[0].text if best else "", "") for best in self.decoder.decode(sources)]
        except ValueError as error:
            if len(sources) == 1:
                return [("", str(error))]
            return [result for source in sources for result in self.decode([source])]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="what `weft decode` takes")
    parser.add_argument("input", type=Path, help="a text file, or a folder of them")
    parser.add_argument("output", type=Path, help="a folder that does not exist yet")
    parser.add_argument("--workers", type=int, default=2, help="default: 2")
    parser.add_argument("--threads", type=int, default=1, help="of each worker (default: 1)")
    parser.add_argument("--batch-size", type=int, default=64, help="default: 64")
    parser.add_argument("--address", default="local", help="of a cluster (default: start one)")
    options = parser.parse_args()
    if min(options.workers, options.threads, options.batch_size) < 1:
        parser.error("--workers, --threads and --batch-size must be at least 1")
    for path in options.model, options.input:
        if not path.exists():
            parser.error(f"there is no {path}")
    if options.output.exists():
        parser.error(f"{options.output} exists already")
    return options


def main() -> None:
    options = parse_arguments()
    is_local = options.address == "local"
    if is_local:
        # Ray reads these as it is imported. The first keeps it on loopback, on Linux too.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray

    # The workers keep their processors, so reading and writing need one more.
    processors = options.workers * options.threads + 1 if is_local else None
    ray.init(options.address, num_cpus=processors, include_dashboard=False)
    lines = ray.data.read_text(
        str(options.input.resolve()), override_num_blocks=4 * options.workers
    )
    lines.map_batches(
        Decode,
        fn_constructor_args=(str(options.model.resolve()), options.threads),
        compute=ray.data.ActorPoolStrategy(size=options.workers),
        num_cpus=options.threads,
        batch_size=options.batch_size,
    ).write_json(str(options.output.resolve()), force_ascii=False)


if __name__ == "__main__":
    main()
