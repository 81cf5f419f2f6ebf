"""Random damage to a MetaGraph that leaves it a well-formed message."""

from shapelint.registry import REQUIRED, Registry, catalogue
from tests.graphs import set_attr

INTEGERS = [0, 1, 1, 2, 3, -1, -2, 5, 255, 65_536, 2**31 - 1, -(2**31), 2**63 - 1, -(2**63)]
STRINGS = ["", "SAME", "VALID", "EXPLICIT", "NCHW", "NHWC", "loc:@x", "ab,bc->ac", "...->", "{0}", "\x1b[0m", "é"]
DTYPES = ["float32", "int32", "int64", "bool", "string", "resource", "variant", "float32_ref"]
TYPES = ["int", "float", "bool", "string", "type", "shape", "func"]
CONTROL_OPS = ["Enter", "Exit", "Merge", "Switch", "NextIteration", "LoopCond", "ControlTrigger", "While", "If", "Case"]
UNDECLARED = ["_output_shapes", "_class", "_handle_shapes", "_handle_dtypes", "_input_shapes", "_XlaMustCompile"]
OPS = sorted(catalogue.lines())


class Mutator:
    def __init__(self, meta, random):
        self.meta, self.random, self.pick = meta, random, random.choice
        self.functions = meta.graph_def.library.function

    def mutate(self):
        """Make one change, of any kind."""
        self.body = self.pick([self.meta.graph_def.node] * 2 + [each.node_def for each in self.functions])
        if self.body:
            change = self.pick([
                self.swap_op, self.swap_op, self.swap_op, self.change_attr, self.change_attr, self.rewire, self.rewire,
                self.change_constant, self.change_constant, self.change_node, self.break_function, self.add_signature,
            ])  # fmt: skip
            change(self.pick(self.body))

    def value(self, type):
        if type.startswith("list"):
            return [self.value(type[5:-1]) for _ in range(self.pick([0, 1, 1, 2, 4, 5]))]
        if type == "shape":
            return self.pick([None, self.value("list(int)"), [None, 2]])
        names = ["nothing", *(each.signature.name for each in self.functions)]
        choices = {"int": INTEGERS, "string": STRINGS, "type": DTYPES, "func": names, "bool": [False, True]}
        return self.pick(choices.get(type, [0.0, -1.5, 1e38, float("inf"), float("nan")]))

    def tensor_name(self):
        name = self.pick(self.body).name
        usual = self.pick([each for node in self.body for each in node.input] or [name])
        odd = [f"^{name}", f"{name}:1", f"{name}:-1", f"{name}:output:0", f"{name}:{2**70}", f"{name}:²", "", "^", ":"]
        return self.pick([name, usual, usual, self.pick(odd)])

    def set_attr(self, node, name, type, value):
        node.attr[name].Clear()
        set_attr(node.attr[name], type, value)

    def swap_op(self, node):
        """Mostly with the attrs and the number of inputs that the new op needs, so that its shape function runs."""
        node.op = self.pick(self.pick([OPS, OPS, OPS, CONTROL_OPS]))
        op_def = Registry().lookup(node.op)
        for attr in op_def.attrs:
            if attr.default is REQUIRED and attr.name not in node.attr and "tensor" not in attr.type:
                is_choice = attr.allowed and not attr.type.startswith("list")
                value = self.pick(attr.allowed) if is_choice else 1 if attr.name == "N" else self.value(attr.type)
                self.set_attr(node, attr.name, attr.type, value)
        inputs = [*node.input, *(self.tensor_name() for _ in op_def.inputs)]
        node.input[:] = inputs[: len(op_def.inputs)]

    def change_attr(self, node):
        name, op_def = self.pick([*sorted(node.attr) * 3, self.pick(UNDECLARED)]), Registry().lookup(node.op)
        declared = [attr.type for attr in (op_def.attrs if op_def else ()) if attr.name == name]
        type = self.pick([*declared * 4, self.pick(TYPES), f"list({self.pick(TYPES)})"])
        if "tensor" in type or self.random.random() < 0.1:
            node.attr[name].placeholder = "T"
        else:
            self.set_attr(node, name, type, self.value(type))

    def rewire(self, node):
        start = self.random.randrange(len(node.input) + 1)
        inputs = list(node.input)
        inputs[start : start + self.pick([0, 1, 1, 1])] = [self.tensor_name()] * self.pick([0, 1, 1, 1])
        node.input[:] = inputs

    def change_constant(self, node):
        tensor = self.pick([each for each in self.body if each.op == "Const"] or [node]).attr["value"].tensor
        tensor.tensor_content = self.pick([b"", b"", b"", b"\xff" * 4, b"\xff" * 7])
        tensor.int64_val[:] = self.value("list(int)")
        tensor.int_val[:] = [each for each in tensor.int64_val if -(2**31) <= each < 2**31]
        tensor.float_val[:] = self.value("list(float)")
        if self.random.random() < 0.4:
            tensor.tensor_shape.Clear()
            for _ in range(self.random.randrange(3)):
                tensor.tensor_shape.dim.add(size=self.value("int"))

    def change_node(self, node):
        field = self.pick(["name", "op", "device"])
        setattr(node, field, self.pick([self.tensor_name(), self.value("string"), self.value("func"), "/gpu:0"]))
        node.experimental_debug_info.original_node_names.append(self.tensor_name())

    def break_function(self, node):
        if not self.functions:
            return
        function = self.pick(self.functions)
        args = self.pick([function.signature.input_arg, function.signature.output_arg])
        arg = self.pick(args) if args else args.add()
        self.pick([
            args.pop,
            function.ret.clear,
            lambda: function.ret.update({arg.name: self.tensor_name()}),
            lambda: function.control_ret.update({"done": self.tensor_name()}),
            lambda: function.signature.attr.add(name="T", type=self.pick([*TYPES, "list(type)", "list(", ""])),
            lambda: setattr(function.signature, "name", self.pick([self.value("func"), node.op])),
            lambda: setattr(arg, self.pick(["name", "type_attr", "number_attr", "type_list_attr"]), "T"),
            lambda: setattr(arg, "type", self.pick([0, 3, 20, 101, 999])),
            lambda: self.set_attr(function, "_input_shapes", "list(shape)", self.value("list(shape)")),
        ])()  # fmt: skip

    def add_signature(self, node):
        signature = self.meta.signature_def[self.pick(["serving_default", "other", "__saved_model_init_op"])]
        info = self.pick([signature.inputs, signature.outputs])[self.value("string")]
        info.name, info.dtype = self.pick([node.name, self.tensor_name()]), self.pick([0, 1, 3, 999])
        for size in self.value("list(int)"):
            info.tensor_shape.dim.add(size=size)
        if self.random.random() < 0.2:
            info.coo_sparse.values_tensor_name = self.tensor_name()
            self.meta.saver_def.restore_op_name = self.tensor_name()
