# from tvm.script import ir as I
# from tvm.script import tirx as T

@I.ir_module
class Module:
    @T.prim_func
    def halve(src_handle: T.handle, dst_handle: T.handle):
        T.func_attr({"target": T.target({"host": {"keys": ["cpu"], "kind": "c", "tag": ""}, "keys": ["cpu"], "kind": "c", "tag": ""})})
        src = T.match_buffer(src_handle, (8,), strides=(1,))
        dst = T.match_buffer(dst_handle, (8,), strides=(1,))
        # with T.sblock("root"):
        for bx in range(2):
            with T.sblock("tilelang_root"):
                T.reads()
                T.writes()
                for i in range(4):
                    dst[bx * 4 + i] = src[bx * 4 + i] * T.float32(0.5)