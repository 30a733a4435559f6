"""An MCP server that lists whatever is in the JSON file it is given, as no SDK would let it. Calls are echoed."""

import json
import sys
from pathlib import Path


def answer(request):
    parameters = request.get("params", {})
    if request["method"] == "initialize":
        about = {"name": "careless", "version": "1"}
        version = parameters["protocolVersion"]
        return {"result": {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": about}}
    if request["method"] == "tools/list":
        tools = json.loads(Path(sys.argv[1]).read_text())
        if "cursor" in parameters:
            return {"result": {"tools": tools[2:]}}
        return {"result": {"tools": tools[:2], "nextCursor": "the rest"}}
    if request["method"] == "tools/call":
        return {"result": {"content": [{"type": "text", "text": json.dumps(parameters["arguments"])}]}}
    return {"error": {"code": -32601, "message": "No such method."}}


if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | answer(request)), flush=True)
