"""Set up .venv, draw a sample image and upscale it: python3 scripts/demo.py"""

import environment

if __name__ == "__main__":
    environment.prepare()
    environment.run("scripts/draw_sample.py", "demo/sample.png")
    for command in ("upscale", "compare"):
        print(f"$ selfsr {command} demo/sample.png -s 3", flush=True)
        environment.run("-m", "selfsr_cli", command, "demo/sample.png", "-s", "3")
    print("Open demo/sample_x3.png, and demo/sample_x3_compare.png to see it beside Lanczos.")
