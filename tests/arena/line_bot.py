"""A `stdio:` bot. Its argument names the mistake that it makes, if any."""

import json
import os
import sys
import threading

mistake = sys.argv[1] if len(sys.argv) > 1 else None
if mistake == "banner":
    print("MyBot 1.0 ready", flush=True)
for line in sys.stdin:
    turn = json.loads(line)
    action = turn["legal"][turn["version"] * 7 % len(turn["legal"])]
    match mistake:
        case "unflushed":
            sys.stdout.reconfigure(write_through=False)
            print(action)
        case "debugging":
            print(f"thinking about it\n{action}", flush=True)
        case "twice":
            os.write(1, f"{action}\n{action}\n".encode())
        case "floods":
            while True:
                print("x" * 1000, end="")
        case "spins":
            while True:
                pass
        case "hangs":
            threading.Event().wait()
        case "unended":
            print(action, end="", flush=True)
        case "silent":
            pass
        case "exits":
            sys.exit(3)
        case "illegal":
            print(json.dumps({"action": max(turn["legal_ids"]) + 1}), flush=True)
        case "echo":
            print(json.dumps({"action": turn["legal_ids"][0], "note": line}), flush=True)
        case "plain":
            print(f" {action.upper()}\r", flush=True)
        case _:
            print(json.dumps({"action": action, "note": f"v{turn['version']}"}), flush=True)
if saved := os.environ.get("SAVED"):
    os.close(os.open(saved, os.O_CREAT))
