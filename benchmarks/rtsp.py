"""A real RTSP server on the loopback address, and cameras that FFmpeg's libraries feed to it."""

import json
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path

import av

USER, PASSWORD = "viewer", "s3cret-Pass"
MEDIAMTX = shutil.which("mediamtx") or shutil.which("mediamtx", path=Path(__file__).parents[1] / ".tools/bin")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def server(folder):
    """MediaMTX with every listener but RTSP off. Gives its address, with the password."""
    port, user = (
        free_port(),
        {"user": USER, "pass": PASSWORD, "permissions": [{"action": "publish"}, {"action": "read"}]},
    )
    settings = dict.fromkeys(("rtmp", "hls", "webrtc", "srt", "api", "metrics", "pprof", "playback"), False)
    settings |= {
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": ["tcp"],
        "readTimeout": "60s",
        "logLevel": "info",
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "mediamtx.yml").write_text(
        json.dumps(settings | {"authInternalUsers": [user], "paths": {"all_others": {}}})
    )
    with (
        (folder / "mediamtx.log").open("w") as log,
        subprocess.Popen([MEDIAMTX, "mediamtx.yml"], cwd=folder, stdout=log) as process,
    ):
        try:
            wait_until(lambda: f":{port}" in (folder / "mediamtx.log").read_text())
            assert (folder / "mediamtx.log").read_text().count("listener opened") == 1
            yield f"rtsp://{USER}:{PASSWORD}@127.0.0.1:{port}"
        finally:
            process.kill()


def wait_until(is_so, most_s=60):
    until = time.monotonic() + most_s
    while not (result := is_so()):
        assert time.monotonic() < until, "waited in vain"
        time.sleep(0.02)
    return result


def write_clip(path, images, fps):
    """As cameras encode: a keyframe each second, and no frames out of order."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as file:
        stream = file.add_stream(
            "libx264", round(fps), options={"g": str(round(fps)), "bf": "0", "crf": "18", "preset": "veryfast"}
        )
        for number, image in enumerate(images):
            if number == 0:
                stream.codec_context.height, stream.codec_context.width = image.shape[:2]
            file.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        file.mux(stream.encode())
    return path


class Camera(threading.Thread):
    """Sends a clip in real time, over and over. While `silent` it keeps its connection and sends nothing."""

    def __init__(self, clip, address, began=None):
        super().__init__(daemon=True)
        self._clip, self._address, self._stopped, self._sending = clip, address, threading.Event(), threading.Event()
        self.silent, self.began = False, began

    def __enter__(self):
        self.start()
        assert self._sending.wait(10)
        return self

    def __exit__(self, *_):
        self._stopped.set()
        self.join()

    def run(self):
        with (
            av.open(self._clip) as clip,
            suppress(av.FFmpegError),
            av.open(self._address, "w", "rtsp", options={"rtsp_transport": "tcp"}) as out,
        ):
            own = clip.streams.video[0]
            stream, step = out.add_stream_from_template(own), 1 / Fraction(own.average_rate)
            packets = [(bytes(packet), packet.is_keyframe) for packet in clip.demux(own) if packet.size]
            self.began = self.began or time.time()
            number = int((time.time() - self.began) / step)
            while not self._stopped.wait(max(self.began + number * step - time.time(), 0)):
                if not self.silent:
                    packet = av.Packet(packets[number % len(packets)][0])
                    packet.stream, packet.time_base, packet.pts, packet.dts = stream, step, number, number
                    packet.is_keyframe = packets[number % len(packets)][1]
                    out.mux(packet)
                    self._sending.set()
                number += 1
