"""Time selfsr against another upscaler's command line, as whole processes in turn on one folder. Use an idle machine.

    python scripts/benchmarks/peer.py photos/ 'waifu2x-ncnn-vulkan -g -1 -i {input} -o {output} -s {scale}'
    python scripts/benchmarks/peer.py photos/ 'my-upscaler {input} {output}' -s 4 -- -c fast

{input} is the folder, {output} an empty one and {scale} the scale. Whatever follows `--` goes to `selfsr upscale`.
Each tool runs once untimed, to compile and to fill caches. The result is the median of the pairs' ratios.
"""

import argparse
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def timed(command, folder, scale):
    """The seconds that a command takes, and how many files it writes."""
    with tempfile.TemporaryDirectory() as output:
        words = [word.format(input=folder, output=output, scale=f"{scale:g}") for word in command]
        start = time.perf_counter()
        done = subprocess.run(words, capture_output=True, text=True, errors="replace", check=False)
        seconds = time.perf_counter() - start
        if done.returncode:
            sys.exit(f"Failed: {shlex.join(words)}\n{done.stderr}")
        return seconds, sum(path.is_file() for path in Path(output).rglob("*"))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("peer", type=shlex.split, help="its command line, as one argument")
    parser.add_argument("-s", "--scale", type=float, default=2)
    parser.add_argument("--pairs", type=int, default=3, choices=range(1, 100), metavar="N", help="default: 3")
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    given = parser.parse_args(sys.argv[1:split])
    ours = [sys.executable, "-m", "selfsr_cli", "upscale", "{input}", "-o", "{output}", "-s", "{scale}"]
    commands = [*ours, *sys.argv[split + 1 :]], given.peer

    counts = [timed(command, given.folder, given.scale)[1] for command in commands]
    if not counts[0] or counts[0] != counts[1]:
        sys.exit(f"selfsr wrote {counts[0]} files and the peer {counts[1]}, so their times cannot be compared.")
    ratios = []
    for _ in range(given.pairs):
        own, peer = (timed(command, given.folder, given.scale)[0] for command in commands)
        ratios.append(peer / own)
        print(f"selfsr {own:.2f} s, peer {peer:.2f} s: {ratios[-1]:.2f}", flush=True)
    print(f"On {counts[0]} files, selfsr is {statistics.median(ratios):.2f} times as fast.")


if __name__ == "__main__":
    main()
