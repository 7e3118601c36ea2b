"""Index the example corpus on Ray Data, train on Ray Train, serve on Ray Serve, and ask a two-hop question."""

import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

NGM = Path(sys.executable).with_name("ngm")
CORPUS = Path(__file__).with_name("corpus")
QUESTION = "In which city was the designer of the Clifton Suspension Bridge born?"


def wait_until_healthy(server: subprocess.Popen[bytes], client: httpx.Client) -> None:
    while server.poll() is None:
        try:
            if client.get("/healthz").status_code == 200:
                return
        except httpx.TransportError:
            pass
        time.sleep(0.5)
    sys.exit("The server stopped before it was ready.")


def main() -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        index = Path(folder, "demo.ngm")
        subprocess.run([NGM, "index", CORPUS, "--index", index, "--engine", "ray"], check=True)
        subprocess.run([NGM, "train", "--index", index], check=True)
        with (
            subprocess.Popen([NGM, "serve", "--index", index, "--port", str(port)]) as server,
            httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=None, trust_env=False) as client,
        ):
            try:
                wait_until_healthy(server, client)
                answer = client.post("/v1/ask", json={"query": QUESTION}).raise_for_status().json()
            finally:
                server.terminate()
    print(f"\nQ: {QUESTION}\nA: {answer['text']}")
    for citation in answer["citations"]:
        print(f"   [{citation['passage']}] {citation['title']}: {citation['text']}")


if __name__ == "__main__":
    main()
