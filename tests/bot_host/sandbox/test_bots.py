"""Bots as people write them, built and asked in a sandbox."""

import os
from dataclasses import replace

import pytest

from tests.bot_host.sandbox.seats import LIMITS, STATE, TURN, started, write
from tests.rig import require_tool
from thera.v1.match_pb2 import Update
from thera_bot_host.sandbox.sandbox import Sandbox
from thera_client.thoughts import BotFault
from thera_contests.causes import Cause

FIRST = STATE.legal_ids()[0]

COUNTER = """
    import sys
    from thera_client import Bot, run_bot
    from wording import WORD

    print("loading", "grpc" in sys.modules or "thera_bots" in sys.modules)

    class Counter(Bot):
        step = 1
        turns = 0

        async def choose(self, turn):
            self.turns += self.step
            print(WORD, 0 < turn.budget <= 5, turn.view.sample().to_move)
            turn.note(f"turn {self.turns}{chr(0xD800)}")
            return str(turn.legal[0])

        def match_ended(self, outcome, seat):
            print("ended", outcome.ranks, seat)

    assert "grpc" not in sys.modules  # The real run_bot would look for a server.
    run_bot(Counter)
"""


async def test_a_python_bot_keeps_its_instance_and_has_its_notes_and_output(sandbox, tmp_path):
    run = "bot.py:Counter(step=2)"
    write(tmp_path, {"bot.py": COUNTER, "wording.py": "WORD = 'thinking'"})
    await sandbox.build(tmp_path, run, "", LIMITS)
    assert len(list(tmp_path.glob("__pycache__/*.pyc"))) == 2
    async with started(sandbox, tmp_path, run) as bot:
        await bot.load()
        assert bot.take_output() == "loading False\n"
        for note in ("turn 2?", "turn 4?"):
            assert (await bot.answer(TURN, 5, 30))[:2] == (FIRST, note)
            assert bot.take_output() == "thinking True 0\n"
        await bot.end(Update(seat=1, outcome={"ranks": [2, 1]}))
        assert bot.take_output() == "ended (2, 1) 1\n"


async def test_a_seed_repeats_a_python_bots_chance(sandbox, tmp_path):
    write(tmp_path, {"bot.py": python_bot("import random; turn.note(random.random()); return 0")})
    notes = []
    for _ in range(2):
        async with started(sandbox, tmp_path, "bot.py", seed="1") as bot:
            await bot.load()
            notes.append(float((await bot.answer(TURN, 1, 30)).note))
    assert notes[0] == notes[1]


def python_bot(line):
    return f"from thera_client import Bot\nclass B(Bot):\n def choose(self, turn):\n  {line}"


@pytest.mark.parametrize(
    ("source", "cause", "words"),
    [
        ("import absent", Cause.CRASHED, "No module named 'absent'.* installed: .*protobuf"),
        (python_bot("1 / 0"), Cause.CRASHED, "^It raised ZeroDivisionError at line 4: division by"),
        ("while True: print(input())", Cause.CRASHED, 'needs run = "stdio:python bot.py"'),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in [
                (python_bot("pass"), Cause.ILLEGAL, "choose returned None"),
                (python_bot("return 10**6"), Cause.ILLEGAL, "not one of the turn's legal actions"),
                (python_bot("input()"), Cause.CRASHED, "EOFError at line 4"),
                (python_bot("while True: pass"), Cause.SLOW, "no answer in 0.3 s"),
                ("import os; os._exit(4)", Cause.CRASHED, "status 4 before its first turn"),
            ]
        ),
    ],
    ids=["import", "error", "lines", "nothing", "illegal", "input", "endless", "exit"],
)
async def test_a_python_bots_failure_is_explained(sandbox, tmp_path, source, cause, words):
    async def play(bot):
        await bot.load()
        await bot.answer(TURN, 0.1, 0.3)

    async with started(sandbox, write(tmp_path, {"bot.py": source}), "bot.py") as bot:
        with pytest.raises(BotFault, match=words) as fault:
            await play(bot)
        assert fault.value.cause is cause
        assert "adapter.py" not in bot.take_output()


@pytest.mark.parametrize(
    ("run", "words"),
    [
        ("stdio:./absent", r"status 127 \(a program was not found: check its path\)"),
        ("stdio:exec python -S -c 'import absent'", "requirements.txt.* installed: .*protobuf"),
        ("stdio:sleep 60", r"did not begin to read its input within 0\.2 s"),
    ],
)
async def test_a_program_that_does_not_start_is_told_so(sandbox, tmp_path, run, words):
    limits = replace(LIMITS, load_seconds=0.2) if "sleep" in run else LIMITS
    async with started(sandbox, tmp_path, run, limits) as bot:
        with pytest.raises(BotFault, match=words):
            await bot.load()


async def test_make_builds_again_what_the_author_had_built_from_older_sources(sandbox, tmp_path):
    require_tool("make")
    rules = "all: a z\na z: source\n\tcp source $@\n"
    write(tmp_path, {"a": "\0old", "Makefile": rules, "source": "new", "z": "\0old"})
    await sandbox.build(tmp_path, "stdio:./a", "make", LIMITS)
    assert [(tmp_path / name).read_text() for name in "az"] == ["new", "new"]


@pytest.mark.slow
async def test_a_host_can_add_a_toolchain(sandbox, tmp_path, monkeypatch):
    for name in ("tools/bin", "bot"):
        (tmp_path / name).mkdir(parents=True)
    (write(tmp_path, {"tools/bin/rare": "#!/bin/sh\necho built"}) / "tools/bin/rare").chmod(0o755)
    monkeypatch.setenv("THERA_TOOLCHAINS", f"{tmp_path / 'tools'}{os.pathsep}")
    sandbox = await Sandbox.find(download=False)
    assert await sandbox.build(tmp_path / "bot", "stdio:./bot", "rare", LIMITS) == "built\n"


NUMPY = """
    import numpy
    from multiprocessing import Pool
    from thera_client import Bot

    class Weighted(Bot):
        @classmethod
        def prepare(cls):
            with Pool(2) as pool:
                cls.weights = numpy.array(pool.map(abs, numpy.load("weights.npy")))

        def choose(self, turn):
            return turn.legal[self.weights.argmax()]
"""
CPP = """
    #include <iostream>
    int main() { for (std::string line; getline(std::cin, line);) std::cout << FIRST << std::endl; }
"""
JAVA = """
    public class Bot {
        public static void main(String[] arguments) {
            var input = new java.util.Scanner(System.in);
            for (; input.hasNextLine(); input.nextLine()) System.out.println(FIRST);
        }
    }
"""
NODE = """
    require("readline")
      .createInterface({ input: require("fs").createReadStream("/dev/stdin") })
      .on("line", (line) => console.log(JSON.parse(line).legal[0]));
"""
RUST = 'fn main() { for _ in std::io::stdin().lines() { println!("FIRST"); } }'
CARGO = '[package]\nname = "bot"\nversion = "0.1.0"\n[[bin]]\nname = "bot"\npath = "bot.rs"'
WEIGHTS = "python -c \"import numpy; numpy.save('weights.npy', [-3, 1, 2])\""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tool", "files", "build", "run"),
    [
        ("sh", {"bot.py": NUMPY}, WEIGHTS, "bot.py"),
        ("g++", {"bot.cc": CPP}, "g++ -o bot bot.cc", "stdio:./bot"),
        ("javac", {"Bot.java": JAVA}, "javac Bot.java", "stdio:java Bot"),
        ("node", {"bot.js": NODE}, "", "stdio:node bot.js"),
        ("cargo", {"bot.rs": RUST, "Cargo.toml": CARGO}, "cargo build", "stdio:target/debug/bot"),
    ],
    ids=["numpy", "c++", "java", "node", "rust"],
)
async def test_a_language_builds_and_plays(sandbox, tmp_path, tool, files, build, run):
    require_tool(tool)
    write(tmp_path, {name: text.replace("FIRST", str(FIRST)) for name, text in files.items()})
    await sandbox.build(tmp_path, run, build, LIMITS)
    async with started(sandbox, tmp_path, run) as bot:
        await bot.load()
        assert [(await bot.answer(TURN, 1, 30)).action_id for _ in range(3)] == [FIRST] * 3
