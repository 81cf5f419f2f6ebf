// Runs graph models in TF.js. Each line of the input is a request, and is answered by a line of the output.
const tf = require(require.resolve("@tensorflow/tfjs", {paths: [process.cwd()]}));
const readline = require("readline");

console.log = console.warn = () => {};  // a Print node must not write among the answers
const answer = (value) => process.stdout.write(JSON.stringify(value) + "\n");

function toTensor({dtype, shape, elements}) {
  if (dtype === "complex64") {
    return tf.complex(tf.tensor(elements[0], shape, "float32"), tf.tensor(elements[1], shape, "float32"));
  }
  return tf.tensor(elements, shape, dtype);
}

function fromTensor(tensor) {
  // JSON has no infinities, so numbers go as text.
  return {dtype: tensor.dtype, shape: tensor.shape, elements: Array.from(tensor.dataSync(), String)};
}

async function run({nodes, feeds, fetches}) {
  const artifacts = {modelTopology: {node: nodes, versions: {}}, weightSpecs: [], weightData: new ArrayBuffer(0)};
  const inputs = Object.fromEntries(Object.entries(feeds).map(([name, feed]) => [name, toTensor(feed)]));
  try {
    const results = await tf.loadGraphModelSync({load: () => artifacts}).executeAsync(inputs, fetches);
    return {outputs: [results].flat().map(fromTensor)};
  } catch (error) {
    return {error: String(error.message)};
  }
}

(async () => {
  await tf.setBackend("cpu");
  answer(tf.version.tfjs);
  for await (const line of readline.createInterface({input: process.stdin})) {
    tf.engine().startScope();
    answer(await run(JSON.parse(line)));
    tf.engine().endScope();
  }
})();
