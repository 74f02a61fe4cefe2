"""Guards a scripted agent that tries a forbidden command, and then repeats a failing one.

pip install -r requirements.txt
python main.py path/to/component.wasm
"""

import sys

from guard import Guard, call, compile_component, exited

if len(sys.argv) != 2:
    sys.exit("give the path of component.wasm")

policy = {"allowTools": ["bash"], "refuseCommands": ["git reset --hard"]}
guard = Guard(compile_component(sys.argv[1]), policy)

for command in ["git reset --hard"] + ["make"] * 20:
    bash = call("bash", {"command": command})
    verdict = guard.decide(bash)
    if verdict.allow:
        # A real host runs the tool here, and gives `output` and the advice to the model.
        result = exited(2, "make: *** No rule to make target 'all'.  Stop.")
        verdict, output = guard.record(bash, result)
    print(f"{command}: {verdict.effect} ({verdict.code})")
    if verdict.effect == "halt":
        break
