"""Has the real Deeploy write C for a small network of ours. `python network.py OUT.c [--profiled]` writes it."""

import sys
import tempfile

import numpy as np
import onnx_graphsurgeon as gs
from Deeploy.AbstractDataTypes import PointerClass
from Deeploy.CommonExtensions.CodeTransformationPasses.CycleMeasurement import ProfilingCodeGeneration
from Deeploy.CommonExtensions.DataTypes import float32_t
from Deeploy.Targets.Generic.Bindings import BasicTransformer
from Deeploy.Targets.Generic.Deployer import GenericDeployer
from Deeploy.Targets.Generic.Platform import GenericOptimizer, GenericPlatform

NAMES = ("embed", "act1", "hidden", "act2", "head", "probs")


def graph(names):
    random = np.random.default_rng(7)
    first = value = gs.Variable("input_0", np.float32, [8, 24])
    nodes = []
    layers = [("MatMul", 32), ("Relu", 32), ("MatMul", 16), ("Relu", 16), ("MatMul", 10), ("Softmax", 10)]
    for at, (name, (op, width)) in enumerate(zip(names, layers)):
        weights = (random.integers(-2, 3, (value.shape[1], width)) / 4).astype(np.float32)
        inputs = [value, gs.Constant(f"weights{at}", weights)] if op == "MatMul" else [value]
        value = gs.Variable("output_0" if op == "Softmax" else f"layer{at}", np.float32, [8, width])
        nodes.append(gs.Node(op, name, {"axis": -1} if op == "Softmax" else {}, inputs, [value]))
    return gs.Graph(nodes, [first], [value], opset=13)


def generate(names=NAMES, prepare=lambda deployer: None):
    with tempfile.TemporaryDirectory() as states:
        types = {"input_0": PointerClass(float32_t)}
        options = {"scheduler": lambda graph: graph.nodes, "deeployStateDir": states, "inputOffsets": {"input_0": 0}}
        deployer = GenericDeployer(graph(names), GenericPlatform(), types, GenericOptimizer, **options)
        prepare(deployer)
        body = deployer.generateFunction()
    parameters = "(__attribute__((unused)) uint32_t core_id, __attribute__((unused)) uint32_t numThreads)"
    parts = [
        "#include <stdio.h>",
        deployer.generateIncludeString(),
        deployer.generateBufferInitializationCode(),
        deployer.generateGlobalDefinitionCode(),
        f"void RunNetwork{parameters} {{\n{deployer.generateInferenceInitializationCode()}{body}}}",
        f"void InitNetwork{parameters} {{\n{deployer.generateEngineInitializationCode()}",
        f"{deployer.generateBufferAllocationCode()}}}\n",
    ]
    return "\n".join(parts)


if __name__ == "__main__":
    if "--profiled" in sys.argv:
        BasicTransformer.passes.append(ProfilingCodeGeneration())
    with open(sys.argv[1], "w") as out:
        out.write(generate())
