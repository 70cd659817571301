# from tvm.script import ir as I
# from tvm.script import tirx as T

@I.ir_module
class Module:
    @T.prim_func
    def halve_kernel(dst: T.handle("float32", "global"), src: T.handle("float32", "global")) -> T.int32:
        T.func_attr({"target": T.target({"keys": ["cpu"], "kind": "c", "tag": ""}), "thread_extent": {}, "tirx.is_global_func": T.bool(True), "tirx.noalias": True, "tl.non_restrict_params": [], "tl.readonly_param_indices": [1]})
        src_1 = T.decl_buffer((8,), data=src)
        dst_1 = T.decl_buffer((8,), data=dst)
        for bx, i in T.grid(2, 4):
            dst_1[bx * 4 + i] = src_1[bx * 4 + i] * T.float32(0.5)
        return 0