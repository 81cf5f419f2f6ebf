"""Record the ops that TF.js can execute in a graph model, by asking it to execute each.

    npm install @tensorflow/tfjs-converter @tensorflow/tfjs-core @tensorflow/tfjs-backend-cpu
    python tools/record_tfjs.py .

The argument is the folder that has the ``node_modules``.
"""

import argparse
import json
import subprocess

from shapelint.formats.tfjs.dialect import own_ops
from shapelint.registry import catalogue

# A node without its attrs fails in any case. What tells is whether TF.js gets as far as to miss them.
PROBE = """
const {loadGraphModelSync, version_converter} = require("@tensorflow/tfjs-converter");
const {ones} = require("@tensorflow/tfjs-core");
require("@tensorflow/tfjs-backend-cpu");

async function isKnown(op) {
  const node = [{name: "x", op: "Placeholder"}, {name: "y", op, input: ["x", "x", "x"]}];
  const artifacts = {modelTopology: {node, versions: {}}, weightSpecs: [], weightData: new ArrayBuffer(0)};
  const model = loadGraphModelSync({load: () => artifacts});
  try {
    await model.executeAsync({x: ones([1])}, "y");
    return true;
  } catch (error) {
    return !/^Unknown op |^Node type \\w+ is not implemented/.test(error.message);
  }
}

(async () => {
  const known = [];
  for (const op of JSON.parse(require("fs").readFileSync(0))) {
    if (await isKnown(op)) known.push(op);
  }
  console.log(JSON.stringify({version: version_converter, known}));
})();
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder")
    former = {line.split("\t")[1] for line in catalogue.read_lines("former_ops.tsv")}
    ops = sorted({*catalogue.lines(), *former, *(op.name for op in own_ops().op)})
    folder = parser.parse_args().folder
    output = subprocess.check_output(["node", "-e", PROBE], input=json.dumps(ops), cwd=folder, text=True)
    found = json.loads(output.splitlines()[-1])
    catalogue.write_lines("tfjs_ops.tsv", found["known"])
    print(f"{len(found['known'])} ops of TF.js {found['version']}")


if __name__ == "__main__":
    main()
