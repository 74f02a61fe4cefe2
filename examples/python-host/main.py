"""Guards a scripted agent that tries a forbidden command, and then repeats a failing one.

pip install -r requirements.txt
python main.py path/to/component.wasm [events.jsonl]
"""

import json
import sys

from guard import Guard, compile_component

if len(sys.argv) not in (2, 3):
    sys.exit("give the path of component.wasm")

policy = {"allowTools": ["bash"], "refuseCommands": ["git reset --hard"]}
guard = Guard(compile_component(sys.argv[1]), policy)

for command in ["git reset --hard"] + ["make"] * 20:
    bash = {"tool": "bash", "args": {"command": command}}
    verdict = guard.decide(bash)
    if verdict["allow"]:
        # A real host runs the tool here, and gives `output` and the advice to the model.
        result = {"exitCode": 2, "output": "make: *** No rule to make target 'all'.  Stop."}
        verdict, output = guard.record(bash, result)
    print(f"{command}: {verdict['effect']} ({verdict['code']})")
    if verdict["effect"] == "halt":
        break

if len(sys.argv) == 3:
    with open(sys.argv[2], "w", encoding="utf-8") as log:
        log.writelines(json.dumps(event) + "\n" for event in guard.events)
