"""The app's own HTTP routes. Frames and downloads go this way, so that neither reruns a page."""

import asyncio
import time
from collections.abc import Callable

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from streamlit import get_option

from oamrf_core.errors import InputError
from oamrf_core.ui.jobs.runs import STORE
from oamrf_core.ui.jobs.scheduler import QUEUE
from oamrf_core.ui.jobs.view_session import SESSIONS, ViewSession
from oamrf_core.viewer import exports
from oamrf_core.viewer.classroom_limits import MEGABYTE
from oamrf_core.viewer.packets import Packet
from oamrf_core.viewer.recording import Recording, Track
from oamrf_core.viewer.run_file import run_file_bytes

_LONGEST_POLL_SECONDS = 2.0
_LOOK_SECONDS, _GATHER_SECONDS = 0.01, 0.06
_JOBS_OF_ONE_VISITOR = 8
_PACKET_BYTES, _FIRST_PACKET_BYTES = 2 * MEGABYTE, MEGABYTE // 8
_LONGEST_EXPORT_WAIT_SECONDS = 30.0
_LARGEST_STRIP = 30 * MEGABYTE

# Naming an encoding keeps Streamlit from compressing frames on the thread that serves everyone.
_HEADERS = {"Cache-Control": "no-store", "Content-Encoding": "identity", "X-Content-Type-Options": "nosniff"}

_DOWNLOADS: dict[str, Callable[[Recording], bytes]] = {
    "oamrf-results.csv": exports.results_csv,
    "oamrf-curves.csv": exports.curves_csv,
    "oamrf-replay.html": exports.replay_html,
    "oamrf_run.py": lambda recording: recording.heading.script.encode(),
    "oamrf-run.npz": run_file_bytes,
}


def session_url(token: str) -> str:
    return "/" + f"{get_option('server.baseUrlPath')}/viewer/{token}".strip("/")


def viewer_routes() -> list[Route]:
    base = session_url("{token}")
    return [
        Route(f"{base}/frames", _frames),
        Route(f"{base}/cancel/{{index:int}}", _cancel, methods=["POST"]),
        Route(f"{base}/animation/{{count:int}}/{{milliseconds:int}}", _animation, methods=["POST"]),
        Route(f"{base}/files/{{name}}", _download),
    ]


async def _frames(request: Request) -> Response:
    """A long poll. The query says what the browser holds of each slot that it wants, as "id.frames.state".

    With no query the answer comes at once, with the heading and every track that has been begun.
    """
    session, held = _session(request), dict(request.query_params)
    slots = {str(index): slot for index, slot in enumerate(session.slots)}
    packet = Packet()
    if held:
        wanted = {name: slot for name, slot in (slots | session.extras).items() if name in held}
    else:
        packet.add_heading(session.heading, session.truth, [slot.about for slot in session.slots], session.extras)
        wanted = slots | {name: slot for name, slot in session.extras.items() if not slot.is_absent}

    # Once there is something to look at, frames wait a little and travel together; the more so in a busy class.
    crowd = max(1, len(QUEUE) / _JOBS_OF_ONE_VISITOR)
    pause, deadline = _LOOK_SECONDS * crowd**0.5, time.monotonic() + _LONGEST_POLL_SECONDS
    tracks = {name: slot.track() for name, slot in wanted.items()}
    has_frames = "0" not in held or _count_held(held["0"], tracks["0"])
    if held and has_frames and not all(track.done for track in tracks.values()):
        await asyncio.sleep(pause := _GATHER_SECONDS * crowd)
    while True:
        tracks = {name: slot.track() for name, slot in wanted.items()}
        news = {name: track for name, track in tracks.items() if held.get(name) != _progress(track)}
        if news or time.monotonic() > deadline:
            break
        await asyncio.sleep(pause)
    # Live plays from the start, so its first picture need not wait for the frames after it.
    limit = _FIRST_PACKET_BYTES if not held and session.heading.layout == "live" else _PACKET_BYTES
    for name, track in news.items():
        packet.add_track(name, track, _count_held(held.get(name, ""), track), limit)
    STORE.trim()
    return Response(bytes(packet), headers=_HEADERS, media_type="application/octet-stream")


async def _cancel(request: Request) -> Response:
    index = request.path_params["index"]
    for slot in _session(request).slots[index : index + 1]:
        slot.cancel()
    return Response(status_code=204)


async def _animation(request: Request) -> Response:
    _session(request)
    strip = bytearray()
    async for chunk in request.stream():
        strip += chunk
        if len(strip) > _LARGEST_STRIP:
            raise HTTPException(413, "The animation is too large; export fewer panels.")
    count, milliseconds = request.path_params["count"], request.path_params["milliseconds"]
    try:
        content = await run_in_threadpool(exports.animation_gif, bytes(strip), count, milliseconds)
    except InputError as error:
        raise HTTPException(400, str(error)) from None
    return Response(content, headers=_HEADERS, media_type="image/gif")


async def _download(request: Request) -> Response:
    """The runs as they stand. Only those that the store has dropped are computed again, and waited for."""
    session, name = _session(request), request.path_params["name"]
    if name not in _DOWNLOADS:
        raise HTTPException(404)
    absent = [slot for slot in session.slots if slot.is_absent]
    if name.endswith((".html", ".npz")):
        absent += [slot for extra, slot in session.extras.items() if extra in ("measured", "decay")]
    deadline = time.monotonic() + _LONGEST_EXPORT_WAIT_SECONDS
    while not all([slot.track().done for slot in absent]) and time.monotonic() < deadline:  # noqa: C419
        await asyncio.sleep(_LOOK_SECONDS)
    content = await run_in_threadpool(_DOWNLOADS[name], exports.settled(session.recording()))
    headers = _HEADERS | {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=headers, media_type="application/octet-stream")


def _session(request: Request) -> ViewSession:
    session = SESSIONS.get(request.path_params["token"])
    if session is None:
        raise HTTPException(404, "This view has been replaced, or its page was closed; reload the page.")
    return session


def _progress(track: Track) -> str:
    return f"{track.id}.{len(track.frames)}.{'done' if track.done else track.state}"


def _count_held(progress: str, track: Track) -> int:
    run, _, rest = progress.partition(".")
    count = rest.partition(".")[0]
    return min(int(count), len(track.frames)) if run == track.id and count.isdecimal() and len(count) < 9 else 0
