"""How time, memory and disk grow, on simulated crowds."""

import shutil

import av

import passerby
from benchmarks.bench import command, seconds
from passerby.simulate import crowd

_LOOP_S = 15


def growth(bench):
    for people, length_s in ((50, 20), (50, 200), (500, 20)):
        scene, folder = crowd(people, length_s), bench.work / f"crowd-{people}-{length_s}"
        scene.write(folder, pictures=False)
        tracks = passerby.track(folder, detections="det")
        spent_s = min(seconds(lambda folder=folder: passerby.track(folder, detections="det")) for _ in range(5))
        row = {
            "People": people,
            "Seconds of footage": length_s,
            "Boxes": len(scene.detections),
            "Seconds": f"{spent_s:.2f}",
        }
        yield row | {"IDF1": passerby.eval(scene.truth, tracks)["ALL"]["IDF1"]}


def memory(bench):
    """The whole command on 1080p with 20 people: one clip, repeated."""
    scene, short = crowd(20, _LOOP_S, size=(1920, 1080)), bench.work / "hd-1"
    scene.write(short)
    for times in (1, 2, 10, 20):
        folder, out = _repeated(short, times, scene.frame_count), bench.work / "hd-run"
        shutil.rmtree(out, ignore_errors=True)
        _, peak_mb = command("track", folder, "--detections", "det", "-o", out)
        megabytes = sum(file.stat().st_size for file in out.rglob("*") if file.is_file()) / 1e6
        yield {
            "Seconds of footage": times * _LOOP_S,
            "Peak memory (MB)": round(peak_mb),
            "Run folder (MB an hour)": round(megabytes * 3600 / (times * _LOOP_S)),
        }


def _repeated(sequence, times, frame_count):
    folder = sequence.with_name(f"{sequence.name}-x{times}")
    (folder / "det").mkdir(parents=True, exist_ok=True)
    rows = [line.split(",", 1) for line in (sequence / "det/det.txt").read_text().splitlines()]
    lines = (f"{int(frame) + turn * frame_count},{rest}\n" for turn in range(times) for frame, rest in rows)
    (folder / "det/det.txt").write_text("".join(lines))
    with av.open(folder / "video.mp4", "w") as out:
        for turn in range(times):
            with av.open(sequence / "video.mp4") as clip:
                stream = out.streams[0] if turn else out.add_stream_from_template(clip.streams.video[0])
                for packet in (packet for packet in clip.demux(video=0) if packet.dts is not None):
                    later = round(turn * _LOOP_S / packet.time_base)
                    packet.pts, packet.dts, packet.stream = packet.pts + later, packet.dts + later, stream
                    out.mux(packet)
    return folder
