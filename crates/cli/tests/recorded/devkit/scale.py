import tilelang
import tilelang.language as T
from tilelang_devkit import lower_trace


@T.prim_func
def halve(src: T.Tensor((8,), "float32"), dst: T.Tensor((8,), "float32")):
    with T.Kernel(2, threads=4) as part:
        for i in T.Parallel(4):
            dst[part * 4 + i] = src[part * 4 + i] * 0.5


lower_trace.enable(mode="html", trace_dir="dumps")
target = tilelang.tvm.target.Target({"kind": "cuda", "arch": "sm_80"})
with target:
    tilelang.lower(halve, target=target, enable_host_codegen=True)
