# from tvm.script import ir as I
# from tvm.script import tirx as T

@I.ir_module
class Module:
    @T.prim_func
    def halve(src_handle: T.handle, dst_handle: T.handle):
        T.func_attr({"target": T.target({"host": {"keys": ["cpu"], "kind": "c", "tag": ""}, "keys": ["cpu"], "kind": "c", "tag": ""}), "tl.has_tma": T.bool(False)})
        src = T.match_buffer(src_handle, (8,), strides=(1,))
        dst = T.match_buffer(dst_handle, (8,), strides=(1,))
        for bx, i in T.grid(2, 4):
            dst_1 = T.Buffer((8,), data=dst.data)
            src_1 = T.Buffer((8,), data=src.data)
            dst_1[bx * 4 + i] = src_1[bx * 4 + i] * T.float32(0.5)