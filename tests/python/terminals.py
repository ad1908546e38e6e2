"""`referee chess` in a pseudo-terminal, and a model's endpoint that answers from a queue."""

import fcntl
import json
import os
import queue
import re
import select
import struct
import subprocess
import termios
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pyte

ARROWS = {"up": "\x1b[A", "down": "\x1b[B", "right": "\x1b[C", "left": "\x1b[D"}
ENTER, ESCAPE = "\r", "\x1b"
PATIENCE = 60


class Terminal:
    """At 80 by 22 a square is three columns of one row."""

    def __init__(self, command, environment):
        self.master, self.slave = os.openpty()
        self.screen, self.raw = pyte.Screen(80, 22), b""
        self.stream = pyte.ByteStream(self.screen)
        self.resize(80, 22)
        self.modes = termios.tcgetattr(self.slave)
        ends = dict.fromkeys(["stdin", "stdout", "stderr"], self.slave)
        self.process = subprocess.Popen(["setsid", "--ctty", *command], env=environment, **ends)

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def read(self):
        while select.select([self.master], [], [], 0.01)[0]:
            chunk = os.read(self.master, 65536)
            self.raw += chunk
            self.stream.feed(chunk)

    @property
    def text(self):
        return "\n".join(self.screen.display)

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while self.read() or not condition():
            assert time.monotonic() < deadline, self.text

    def shows(self, *patterns):
        self.until(lambda: all(re.search(pattern, self.text) for pattern in patterns))

    def press(self, keys):
        os.write(self.master, keys.encode())

    def place(self, square):
        file, rank = "abcdefgh".index(square[0]), 8 - int(square[1])
        return (24 - 3 * file, 7 - rank) if self.screen.display[0][1] == "1" else (3 + 3 * file, rank)

    def square(self, square):
        column, row = self.place(square)
        return self.screen.display[row][column : column + 3]

    def background(self, square):
        column, row = self.place(square)
        return self.screen.buffer[row][column].bg

    def point(self, square):
        column, row = self.place(square)
        corner = ARROWS["up"] * 7 + ARROWS["left"] * 7
        self.press(corner + ARROWS["down"] * row + ARROWS["right"] * (column // 3 - 1))

    def move(self, uci):
        self.shows("Your move")
        for square, key in [(uci[:2], ENTER), (uci[2:], " ")]:
            self.point(square)
            self.press(key)

    def drag(self, start, end):
        for square, action in [(start, "M"), (end, "m")]:
            column, row = self.place(square)
            self.press(f"\x1b[<0;{column + 2};{row + 1}{action}")

    def invitation(self):
        self.shows(r"invite=(\s*[0-9a-f]){64}")
        return re.search(r"http://.*invite=[0-9a-f]{64}", "".join(self.text.split()))[0]

    def is_restored(self):
        modes = dict(re.findall(rb"\x1b\[\?(\d+)([hl])", self.raw))
        screen_is_back = [modes[mode] for mode in (b"1049", b"1000", b"25")] == [b"l", b"l", b"h"]
        return screen_is_back and termios.tcgetattr(self.slave) == self.modes

    def ends(self):
        self.until(lambda: self.process.poll() is not None)
        self.read()
        assert (self.process.returncode, self.is_restored()) == (0, True)

    def quit(self):
        self.press("q")
        self.ends()

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.master)
        os.close(self.slave)


class Model(ThreadingHTTPServer):
    """Each request waits for the next of `replies`: the input of `chess_move`, or a status."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Answer)
        self.replies, self.requests = queue.Queue(), []
        self.flags = ["--model", "Scripted", "--model-url", f"http://127.0.0.1:{self.server_port}/v1"]
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def plays(self, *moves):
        for move in moves:
            self.replies.put({"move": move})


class Answer(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        reply = self.server.replies.get()
        call = {"id": "1", "function": {"name": "chess_move", "arguments": json.dumps(reply)}}
        self.send_response(reply if isinstance(reply, int) else 200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"tool_calls": [call]}}]}).encode())

    def log_message(self, *_):
        pass
