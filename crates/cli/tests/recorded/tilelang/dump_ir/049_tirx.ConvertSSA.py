# from tvm.script import ir as I
# from tvm.script import tirx as T

@I.ir_module
class Module:
    @T.prim_func
    def halve(src_handle: T.handle, dst_handle: T.handle):
        T.func_attr({"target": T.target({"host": {"keys": ["cpu"], "kind": "c", "tag": ""}, "keys": ["cpu"], "kind": "c", "tag": ""}), "tirx.is_entry_func": True, "tl.has_tma": T.bool(False)})
        src = T.match_buffer(src_handle, (8,), strides=(1,))
        dst = T.match_buffer(dst_handle, (8,), strides=(1,))
        kernel_error_code: T.int32 = Module.halve_kernel(dst.data, src.data)
        assert kernel_error_code == 0, ("RuntimeError", ["Error executing compute kernel"])

    @T.prim_func(private=True)
    def halve_kernel(dst: T.handle("float32", "global"), src: T.handle("float32", "global")) -> T.int32:
        T.func_attr({"target": T.target({"keys": ["cpu"], "kind": "c", "tag": ""}), "tirx.is_global_func": True, "tirx.noalias": True, "tl.non_restrict_params": []})
        src_1 = T.decl_buffer((8,), data=src)
        dst_1 = T.decl_buffer((8,), data=dst)
        for bx, i in T.grid(2, 4):
            dst_1[bx * 4 + i] = src_1[bx * 4 + i] * T.float32(0.5)
        return 0