"""A class on one computer: visitors who keep changing settings, on loopback. Run: python -m benchmarks.classroom

Each visitor speaks Streamlit's own protocol and pulls frames as the browser does. A change is sent as a new link, which
reruns the page just as a widget would. Every change has its own seed, so no visitor gains from another's run.
"""

import argparse
import json
import random
import struct
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlencode

import numpy as np
import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from tests.browser.harness import serve

IMAGES = [f"digit-{k}" for k in range(10)] + ["face-1", "face-5", "small-camera", "small-chelsea"]
PATIENCE = 300


class Visitor:
    def __init__(self, socket, http, seed):
        self.socket, self.http, self.random = socket, http, random.Random(seed)

    def change(self):
        """Seconds to the stepped method's first frame, to its last, and to the end of every run."""
        rate, seed = self.random.choice([0.2, 0.25, 0.3, 0.35, 0.4]), self.random.randrange(2**32)
        message = BackMsg()
        message.rerun_script.query_string = urlencode({"image": self.random.choice(IMAGES), "rate": rate, "seed": seed})
        began = time.perf_counter()
        self.socket.send(message.SerializeToString())
        address, held, first, last = self._viewer_address(), {}, None, None
        self.http.close()  # the server drops a connection that has been idle
        while first is None or held:
            for slot, track in self._pull(address, held).items():
                if track["state"] == "failed":
                    raise RuntimeError(track["note"])
                count = track["start"] + len(track["frames"])
                held[slot] = f"{track['id']}.{count}.{track['state']}"
                if track["done"]:
                    del held[slot]
                if slot == "0" and count:
                    last = time.perf_counter() - began
                    first = first or last
        self._read_until(lambda message: message.WhichOneof("type") == "script_finished")
        return first, last, time.perf_counter() - began

    def _viewer_address(self):
        message = self._read_until(lambda message: message.delta.new_element.bidi_component.component_name == "viewer")
        return json.loads(message.delta.new_element.bidi_component.json)["url"]

    def _read_until(self, is_wanted):
        while True:
            message = ForwardMsg.FromString(self.socket.recv(PATIENCE))
            if error := message.delta.new_element.exception.message:
                raise RuntimeError(error)
            if is_wanted(message):
                return message

    def _pull(self, address, held):
        self.http.request("GET", f"{address}/frames?{urlencode(held)}")
        packet = self.http.getresponse().read()
        return json.loads(packet[4 : 4 + struct.unpack_from("<I", packet)[0]])["tracks"]


@contextmanager
def visit(app, seed):
    host = app.url.removeprefix("http://")
    stream = connect(f"ws://{host}/_stcore/stream", origin=app.url, max_size=None, max_queue=None, proxy=None)
    with stream as socket, closing(HTTPConnection(host, timeout=PATIENCE)) as http:
        yield Visitor(socket, http, seed)


def megabytes(app):
    return psutil.Process(app.pid).memory_info().rss / 2**20


def processor_seconds(app):
    return sum(psutil.Process(app.pid).cpu_times()[:2])


def lesson(app, visitors, changes, pause):
    """All arrive at the same moment; then each looks at a result for up to twice ``pause`` before the next change."""

    def attend(seed):
        with visit(app, seed) as visitor:
            times = [visitor.change()]
            for _ in range(changes - 1):
                time.sleep(visitor.random.uniform(0, 2 * pause))
                times.append(visitor.change())
            return times

    peak, used = megabytes(app), processor_seconds(app)
    with ThreadPoolExecutor(visitors) as pool:
        attending = [pool.submit(attend, seed) for seed in range(1, visitors + 1)]
        while wait(attending, timeout=0.2).not_done:
            peak = max(peak, megabytes(app))
    errors = [repr(error) for future in attending if (error := future.exception())]
    times = np.array([future.result() for future in attending if not future.exception()]).reshape(-1, changes, 3)
    print(f"{visitors} visitors, {changes} changes each: {len(errors)} errors, peak memory {peak:.0f} MB", *errors)
    print(f"processor time for each change: {(processor_seconds(app) - used) / visitors / changes:.2f} s")
    rows = {
        "first frame": times[..., 0],
        "  all at once": times[:, 0, 0],
        "last frame": times[..., 1],
        "baselines ended": times[..., 2],
    }
    for name, values in rows.items() if times.size else ():
        print(f"{name:16} median {np.median(values):5.2f} s   95th percentile {np.percentile(values, 95):5.2f} s")


def memory_over(app, changes):
    with visit(app, "alone") as visitor:
        for count in range(1, changes + 1):
            visitor.change()
            if count % max(changes // 8, 1) == 0:
                print(f"after {count:3} changes: {megabytes(app):.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=30)
    parser.add_argument("--changes", type=int, default=5, help="for each visitor")
    parser.add_argument("--pause", type=float, default=5.0, help="mean seconds between a result and the next change")
    parser.add_argument("--memory-changes", type=int, default=200)
    arguments = parser.parse_args()
    with serve(OAMRF_SHARE="1") as app:
        with visit(app, 0) as teacher:
            teacher.change()  # loads the solvers, and compiles them if this is the first start
        lesson(app, arguments.visitors, arguments.changes, arguments.pause)
        memory_over(app, arguments.memory_changes)


if __name__ == "__main__":
    main()
